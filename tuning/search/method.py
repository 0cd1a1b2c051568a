"""What a search method is: it is asked for candidates, told how they did, and recommends a set."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from sim.contract import Floats
from tuning.search.space import Space

State = dict[str, Floats]

# Raised whenever a saved state would mean something else to the code. Such a study goes on from its recommendation.
SEARCH_VERSION = 6


class Stateful:
    """Its state is the attributes that `saved` names, each an array, a number, or another `Stateful`."""

    saved: ClassVar[tuple[str, ...]] = ()

    def state(self) -> State:
        found: State = {}
        for name in self.saved:
            if isinstance(part := getattr(self, name), Stateful):
                found |= {f"{name}.{key}": value for key, value in part.state().items()}
            else:
                found[name] = np.array(part)
        return found

    def restore(self, state: State) -> None:
        for name in self.saved:
            if isinstance(part := getattr(self, name), Stateful):
                part.restore(
                    {key.partition(".")[2]: value for key, value in state.items() if key.startswith(f"{name}.")}
                )
            else:
                setattr(self, name, state[name].copy() if state[name].ndim else state[name].item())


class Method(Stateful, ABC):
    """A method says what it needs by being a `DuelMethod` or a `TrialMethod`."""

    def __init__(self, space: Space, budget: int) -> None:
        """`budget` is about how many samples it will get."""
        self.space, self.budget = space, budget

    @abstractmethod
    def recommend(self) -> Floats:
        """The row to use, as far as it knows."""


class DuelMethod(Method, ABC):
    """Needs pairs of candidates to meet once each. It can be asked again before it has been told."""

    def opening(self, seed: int) -> Floats:
        """Rows that must play the start before the first duel. It is asked again until it has none."""
        return np.empty((0, len(self.space.knobs)))

    def tell_opening(self, leads: Floats) -> None:
        """How each of those rows did."""

    @abstractmethod
    def ask(self, count: int, seed: int, in_play: int) -> State:
        """A small description of `count` duels. `in_play` samples may be played before it hears of these."""

    @abstractmethod
    def duels(self, proposal: State) -> tuple[Floats, Floats]:
        """The two sides, a row a duel. They follow from the proposal and the space's fences alone."""

    @abstractmethod
    def tell(self, proposal: State, first: Floats, second: Floats, leads: Floats) -> None:
        """How far each first was ahead, in any unit, with a duel's leads together if it was played several times.

        NaN is no result, and an infinite lead is a plain win.
        """

    def spreads(self) -> Floats | None:
        """How uncertain each recommended number is, on its knob's scale."""
        return None

    def distance(self, row: Floats, other: Floats) -> float:
        """1 is far enough apart to play differently."""
        return float(np.abs(self.space.to_cube(row) - self.space.to_cube(other)).max()) / 0.2

    @abstractmethod
    def restart_at(self, row: Floats) -> None:
        """What it was told so far has led it astray."""

    def inherit(self, state: State, before: Space, most_samples: float) -> None:
        """Take over what another search of these knobs learnt, counting it for at most that many samples."""


class TrialMethod(Method):
    """Needs each candidate of a round scored on many games before the next round. Its best ones then race."""

    per_round: int

    @abstractmethod
    def ask(self, seed: int) -> Floats:
        """A row a candidate."""

    @abstractmethod
    def tell(self, rows: Floats, scores: Floats) -> None: ...
