"""How chess is played: the keys of `[match]`, which are fastchess's where it has one, and what a host is sent."""

import re
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, TypedDict

from pydantic import Field

from params.errors import InputError, blaming, shown
from sim.config import Config, MatchSection, Section

SECONDS = r"\d{1,6}(?:\.\d*)?|\.\d+"
PART = re.compile(
    r"nodes=(?P<nodes>[1-9]\d{0,14})|(?:depth|plies)=(?P<depth>[1-9]\d{0,2})"
    rf"|st=(?P<per_move>{SECONDS})s?|tc=inf(?:inite)?"
    r"|tc=(?:(?:(?P<moves>[1-9]\d{0,3})|inf(?:inite)?)/)?(?:(?P<minutes>\d{1,4}):)?"
    rf"(?P<base>{SECONDS})s?(?:\+(?P<increment>{SECONDS})s?)?"
)
CHESS, LIMIT = "chess", "limit"
Opening = tuple[str, list[str]]  # a position in FEN, and moves from there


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
        self._go = (
            "go" + (f" nodes {limit.nodes}" if limit.nodes else "") + (f" depth {limit.depth}" if limit.depth else "")
        )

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
            + (f" winc {increment} binc {increment}" if limit.increment else "")
            + (f" movestogo {self._moves_left[side]}" if limit.moves else "")
        )

    def spend(self, side: int, seconds: float) -> None:
        limit = self._limit
        self._left[side] = limit.per_move or max(0, self._left[side] - seconds) + limit.increment
        self._moves_left[side] -= 1
        if limit.moves and not self._moves_left[side]:
            self._moves_left[side] = limit.moves
            self._left[side] += limit.base


class DrawSection(Section):
    movenumber: int = Field(0, ge=0)
    movecount: int = Field(1, ge=1)
    score: int = Field(0, ge=0)


class ResignSection(Section):
    movecount: int = Field(1, ge=1)
    score: int = Field(ge=0)
    twosided: bool = False


class ChessKeys(MatchSection):
    key = "game"
    purpose = f'game = "{CHESS}"'
    sets_engine_options = True

    game: str
    openings: str | None = None
    plies: int | None = Field(None, ge=1)
    limit: str = "nodes=10000"
    timemargin: int = Field(50, ge=0, le=3_600_000)  # milliseconds
    draw: DrawSection | None = None
    resign: ResignSection | None = None
    maxmoves: int | None = Field(None, ge=1)
    restart: bool = False
    pgn: str | None = None

    @classmethod
    def claims(cls, table: Mapping[str, object]) -> bool:
        return table["game"] == CHESS

    def limits(self, config: Config) -> dict[str, str]:
        """By effort; empty for one that has the usual limit."""
        return {effort.name: str(effort.limit or effort.set.get(LIMIT, "")) for effort in config.effort}

    def check(self, config: Config, folder: Path) -> None:
        if not find_spec("chess"):
            raise InputError("chess needs python-chess. In evaltune's folder, run: pip install '.[chess]'")
        if self.players != 2 or self.symmetric:
            raise InputError("chess has two players, and White moves first. Remove match.players and match.symmetric.")
        if self.starts and self.openings is not None:
            raise InputError("match.starts is for games with no inputs or openings to count; remove it.")
        if self.plies and self.openings is None:
            raise InputError("match.plies cuts the games of a book. Name one in match.openings, or remove it.")
        with blaming("match.limit"):
            parsed_limit(self.limit)
        for name, text in self.limits(config).items():
            with blaming(f"The effort '{name}'"):
                parsed_limit(text or self.limit)


class Seat(TypedDict):
    settings: dict[str, str]
    values: dict[str, str]
    label: str  # after the engine's name, in PGN


class DrawRule(TypedDict):
    movenumber: int
    movecount: int
    score: int


class ResignRule(TypedDict):
    movecount: int
    score: int
    twosided: bool


class Rules(TypedDict):
    draw: DrawRule | None
    resign: ResignRule | None
    maxmoves: int | None
    chess960: bool
    timeout: float
    margin: float
    restart: bool
    pgn: str | None


class Request(TypedDict):
    seats: list[Seat]  # White first
    seed: int
    opening: Opening | None  # None: a random one, from the seed
    limit: str
    rules: Rules


class Ending(TypedDict):
    loser: int | None  # a seat
    termination: str  # in PGN's words
    reason: str
    stderr: str | None  # None unless the loser is at fault
