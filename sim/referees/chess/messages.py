"""What goes between the referee and its hosts."""

from typing import TypedDict

Opening = tuple[str, list[str]]  # a position in FEN, and moves from there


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
