"""CMA-ES from the `cmaes` library. Optuna's own sampler for it cannot start at the defaults, and ignores choices."""

import numpy as np

from sim.contract import Floats
from tuning.search.method import TrialMethod
from tuning.search.space import Space


class Cma(TrialMethod):
    def __init__(self, space: Space, budget: int, sigma: float = 0.2) -> None:
        from cmaes import CMA  # takes half a second, which the other samplers need not pay

        super().__init__(space, budget)
        self._size = len(space.start)
        start = np.resize(space.to_cube(space.start), max(2, self._size))  # the library needs two dimensions
        self._cma = CMA(mean=start, sigma=sigma, bounds=np.tile([0.0, 1.0], (len(start), 1)), n_max_resampling=10)
        self.per_round = self._cma.population_size

    def ask(self, seed: int) -> Floats:
        self._cma.reseed_rng(seed % 2**31)
        points = np.array([self._cma.ask()[: self._size] for _ in range(self.per_round)])
        return self.space.from_cube(points, np.random.default_rng(seed).random(points.shape))

    def tell(self, rows: Floats, scores: Floats) -> None:
        points = [np.resize(self.space.to_cube(row), self._cma.dim) for row in rows]
        self._cma.tell(list(zip(points, -scores, strict=True)))

    def recommend(self) -> Floats:
        if not self._cma.generation:
            return self.space.start
        return self.space.rounded(self.space.from_cube(np.clip(self._cma.mean[: self._size], 0, 1)))
