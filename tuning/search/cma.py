"""CMA-ES from the `cmaes` library. Optuna's own sampler for it cannot start at the defaults, and ignores choices."""

import numpy as np

from sim.contract import Floats
from tuning.search.method import State, TrialMethod
from tuning.search.space import Space


class Cma(TrialMethod):
    """Its state is all that it has been told, because the library offers only pickles."""

    saved = ("rows", "scores")

    def __init__(self, space: Space, budget: int, sigma: float = 0.2) -> None:
        from cmaes import CMA  # takes half a second, which the other samplers need not pay

        super().__init__(space, budget)
        self._size = len(space.start)
        start = np.resize(space.to_cube(space.start), max(2, self._size))  # the library needs two dimensions
        self._cma = CMA(mean=start, sigma=sigma, bounds=np.tile([0.0, 1.0], (len(start), 1)), n_max_resampling=10)
        self.per_round = self._cma.population_size
        self.rows = np.empty((0, self._size))
        self.scores = np.empty(0)

    def ask(self, seed: int) -> Floats:
        self._cma.reseed_rng(seed % 2**31)
        points = np.array([self._cma.ask()[: self._size] for _ in range(self.per_round)])
        return self.space.from_cube(points, np.random.default_rng(seed).random(points.shape))

    def tell(self, rows: Floats, scores: Floats) -> None:
        points = [np.resize(self.space.to_cube(row), self._cma.dim) for row in rows]
        self._cma.tell(list(zip(points, -scores, strict=True)))
        self.rows, self.scores = np.vstack([self.rows, rows]), np.append(self.scores, scores)

    def restore(self, state: State) -> None:
        for at in range(0, len(state["scores"]), self.per_round):
            self.tell(state["rows"][at : at + self.per_round], state["scores"][at : at + self.per_round])

    def recommend(self) -> Floats:
        if not len(self.scores):
            return self.space.start
        return self.space.rounded(self.space.from_cube(np.clip(self._cma.mean[: self._size], 0, 1)))
