"""What each knob's change was worth: a quadratic in every knob, fitted to all the search's comparisons."""

import numpy as np

from tuning.search.method import Couples
from tuning.search.space import Params, Points, Space

RIDGE = 1e-3  # keeps the fit defined where a knob has only two values


class EffectModel:
    def __init__(self, space: Space) -> None:
        self._space = space
        size = 2 * len(space.start)
        self._information, self._evidence = np.zeros((size, size)), np.zeros(size)
        self._squares, self._count = 0.0, 0

    def _features(self, points: Points) -> Points:
        offsets = points - self._space.start
        return np.hstack([offsets, offsets**2])

    def add(self, couples: Couples) -> None:
        features = self._features(couples.plus) - self._features(couples.minus)
        self._information += features.T @ (features * couples.weight[:, None])
        self._evidence += features.T @ (couples.weight * couples.lead)
        self._squares += float(couples.weight @ couples.lead**2)
        self._count += len(couples.lead)

    def effects(self, result: Params) -> dict[str, tuple[float, float]]:
        """By knob: what going from the start to `result` gained, and its standard error. Empty on too little data."""
        size = len(self._evidence)
        if self._count < size + 5:
            return {}
        covariance = np.linalg.inv(self._information + RIDGE * np.eye(size))
        fitted = covariance @ self._evidence
        noise = max(0.0, self._squares - float(fitted @ self._evidence)) / (self._count - size)
        start, found = self._space.start_params, {}
        for name in start:
            before, after = self._features(self._space.encode([start, start | {name: result[name]}]))
            change = after - before
            found[name] = float(change @ fitted), float(np.sqrt(noise * max(0.0, change @ covariance @ change)))
        return found
