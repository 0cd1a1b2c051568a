"""How long an engine may think, in the words of fastchess and cutechess."""

import re
from typing import NamedTuple

from params.errors import InputError, shown

SECONDS = r"\d{1,6}(?:\.\d*)?|\.\d+"
PART = re.compile(
    r"nodes=(?P<nodes>[1-9]\d{0,14})|(?:depth|plies)=(?P<depth>[1-9]\d{0,2})"
    rf"|st=(?P<per_move>{SECONDS})s?|tc=inf(?:inite)?"
    r"|tc=(?:(?:(?P<moves>[1-9]\d{0,3})|inf(?:inite)?)/)?(?:(?P<minutes>\d{1,4}):)?"
    rf"(?P<base>{SECONDS})s?(?:\+(?P<increment>{SECONDS})s?)?"
)


class Limit(NamedTuple):
    """Times are in seconds, and 0 is no limit."""

    nodes: int = 0
    depth: int = 0
    per_move: float = 0
    base: float = 0
    increment: float = 0
    moves: int = 0  # after which `base` is given again

    @property
    def timed(self) -> bool:
        return bool(self.per_move or self.base or self.increment)


def parsed_limit(text: str) -> Limit:
    parts = [PART.fullmatch(word) for word in re.sub(r"\s*([=+])\s*", r"\1", text.lower()).split()]
    found = {key: float(value) for part in parts if part for key, value in part.groupdict().items() if value}
    nodes, depth, moves = (int(found.get(key, 0)) for key in ("nodes", "depth", "moves"))
    base = 60 * found.get("minutes", 0) + found.get("base", 0)
    limit = Limit(nodes, depth, found.get("per_move", 0), base, found.get("increment", 0), moves)
    if not all(parts) or not (nodes or depth or limit.timed) or (limit.per_move and "base" in found):
        raise InputError(
            f'{shown(text)} is not a limit. Write it like "nodes=1000", "depth=6", "tc=8+0.08" or "st=0.1".'
        )
    return limit


class Clocks:
    """White's is side 0. As in fastchess, each starts with one increment."""

    def __init__(self, limit: Limit, margin: float) -> None:
        self._limit, self._margin = limit, margin
        self._left = [limit.per_move or limit.base + limit.increment] * 2
        self._moves_left = [limit.moves] * 2
        self._go = "go" + f" nodes {limit.nodes}" * bool(limit.nodes) + f" depth {limit.depth}" * bool(limit.depth)

    def allowed(self, side: int) -> float:
        """For this move; 0 if there is no clock."""
        return self._left[side] + self._margin if self._limit.timed else 0

    def go(self, side: int) -> str:
        limit = self._limit
        if not limit.timed:
            return self._go
        white, black, increment = (max(1, round(1000 * each)) for each in (*self._left, limit.increment))
        if limit.per_move:
            return f"{self._go} movetime {white}"
        return (
            f"{self._go} wtime {white} btime {black}"
            + f" winc {increment} binc {increment}" * bool(limit.increment)
            + f" movestogo {self._moves_left[side]}" * bool(limit.moves)
        )

    def spend(self, side: int, seconds: float) -> None:
        limit = self._limit
        self._left[side] = limit.per_move or max(0, self._left[side] - seconds) + limit.increment
        self._moves_left[side] -= 1
        if limit.moves and not self._moves_left[side]:
            self._moves_left[side] = limit.moves
            self._left[side] += limit.base
