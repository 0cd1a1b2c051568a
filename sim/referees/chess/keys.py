"""The keys of `[match]` for chess. They are fastchess's where it has one."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from pydantic import Field

from params.errors import InputError, blaming
from sim.config import Config, MatchSection, Section
from sim.referees.chess.limits import parsed_limit

CHESS, LIMIT = "chess", "limit"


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
