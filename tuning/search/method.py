"""What a search method is: it is asked for candidates, told how they did, and recommends a set.

It saves nothing. To resume, a new one is told the same games again.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.belief import Kind
from tuning.search.space import Space

SEARCH_VERSION = 7  # stored with each stage
FIRST_WITH_A_LOG = 7  # a stage of an earlier search goes on from its recommendation alone


@dataclass(frozen=True)
class Duels:
    """Pairs of sets that have met, or have played the same seeds apart. Arrays are by duel."""

    first: Floats  # rows
    second: Floats
    leads: Floats  # from -1 to 1, or in a solo game's own unit. NaN is no result, and an infinite lead a plain win.
    failed: NDArray[np.bool_]  # by side and duel
    hung: NDArray[np.bool_]  # likewise: those failures that were time-outs
    kind: Kind = field(default_factory=Kind)
    against_start: bool = False
    slope: float = 1.0  # of these leads against strength, as a share of that of direct duels
    repeats: float = 0.0  # how many more duels each of these sets plays, to pay for its build


class Method(ABC):
    """A method says what it needs by being a `DuelMethod` or a `TrialMethod`."""

    def __init__(self, space: Space, budget: int) -> None:
        """`budget` is about how many samples it will get."""
        self.space, self.budget = space, budget

    @abstractmethod
    def recommend(self) -> Floats:
        """The row to use, as far as it knows."""


class DuelMethod(Method, ABC):
    """Needs pairs of candidates to meet once each. It can be asked again before it has been told."""

    @abstractmethod
    def ask(self, count: int, seed: int) -> tuple[Floats, Floats]:
        """The two sides, a row a duel."""

    @abstractmethod
    def tell(self, duels: Duels) -> None: ...

    def dear_share(self) -> float:
        """Of the next duels, those that should be against the start, or against the user's rivals."""
        return 0.0


class TrialMethod(Method):
    """Needs each candidate of a round scored on many games before the next round. Its best ones then race."""

    per_round: int

    @abstractmethod
    def ask(self, seed: int) -> Floats:
        """A row a candidate."""

    @abstractmethod
    def tell(self, rows: Floats, scores: Floats) -> None: ...
