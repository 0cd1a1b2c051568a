"""CMA-ES from the `cmaes` library. Optuna's own sampler for it cannot start at the defaults, and ignores choices."""

import numpy as np

from tuning.search.method import Method, Results
from tuning.search.space import Points


class Cma(Method):
    def __init__(self, start: Points, sigma: float = 0.2) -> None:
        from cmaes import CMA  # takes half a second, which the other samplers need not pay

        self._size = len(start)
        padded = np.resize(start, max(2, self._size))  # the library needs two dimensions
        self._cma = CMA(mean=padded, sigma=sigma, bounds=np.tile([0.0, 1.0], (len(padded), 1)), n_max_resampling=10)
        self.trials_per_round = 1 + self._cma.population_size

    def trials(self, rng: np.random.Generator) -> tuple[Points, Points]:
        self._cma.reseed_rng(int(rng.integers(2**31)))
        points = np.array([self.best(), *(self._cma.ask()[: self._size] for _ in range(self._cma.population_size))])
        return points, np.vstack([np.full(self._size, 0.5), rng.random(points[1:].shape)])

    def learn(self, results: Results) -> None:
        losses = np.nan_to_num(-results.values[1:], nan=np.inf)
        points = [np.resize(point, self._cma.dim) for point in results.points[1:]]
        self._cma.tell(list(zip(points, losses, strict=True)))

    def best(self) -> Points:
        return np.clip(self._cma.mean[: self._size], 0, 1)
