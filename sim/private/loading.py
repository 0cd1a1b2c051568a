"""From a file to a target: a tune.toml, a marked source, or the one that names the other."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from params.errors import InputError
from params.files import blaming, file_stem
from params.formats import constant_name
from params.marks.comments import KnobKeys
from params.marks.source import MarkedSource, knobs_of
from params.marks.syntax import LANGUAGES
from params.schema import as_text
from sim.contract import GameResult, Player
from sim.outside.config import Config, parsed_config, read_config
from sim.outside.referee import ProgramReferee, Setup
from sim.outside.target import OutsideTarget, RefereeKinds
from sim.private.copy import PrivateBot

UNSAID = "say how its games are played. Add --game puzzle, say, or --referee COMMAND."


@dataclass(frozen=True)
class MatchOptions:
    """How a source file's games are played, as said on the command line."""

    game: str | None = None
    referee: str | None = None
    players: int | None = None

    @staticmethod
    def of(words: Sequence[str]) -> "MatchOptions":
        given = dict(zip(words[::2], words[1::2], strict=True))
        return MatchOptions(given.get("--game"), given.get("--referee"), int(given.get("--players", 0)) or None)

    def words(self) -> tuple[str, ...]:
        return tuple(
            word for key, value in vars(self).items() if value is not None for word in (f"--{key}", str(value))
        )

    def __bool__(self) -> bool:
        return bool(self.words())


def file_target(path: Path, match: MatchOptions | None, kinds: RefereeKinds) -> OutsideTarget:
    if path.suffix.lower() in LANGUAGES:
        return _source_target(path, match or MatchOptions(), kinds)
    if match:
        raise InputError(
            "--game, --referee and --players go with C++, C, Rust, Java, C#, Go, Python or JavaScript source, and "
            f"{path} "
            "is none. In a tune.toml, say that in [match]."
        )
    config, folder = read_config(path), path.resolve().parent
    listed = [config.bot.source] if isinstance(config.bot.source, str) else config.bot.source or []
    bot = (
        PrivateBot(
            [Path(os.path.normpath(path.parent / name)) for name in listed], config.bot, folder, config.match.inputs
        )
        if listed
        else None
    )
    notes = list(_drift(path, config, bot.knobs if bot else _marks_beside(config, folder), live=bool(bot)))
    with blaming(path):
        config = _with_marks(config, bot.knobs) if bot else config
    target = OutsideTarget(Setup(config, folder, path, bot), str(path.resolve()), kinds)
    target.notes, target.sources = tuple(notes), tuple(str(folder / name) for name in listed)
    return target


def _source_target(path: Path, match: MatchOptions, kinds: RefereeKinds) -> OutsideTarget:
    """Its referee runs in the folder where the command was typed."""
    keys = {key: value for key, value in vars(match).items() if value is not None}
    plays = match.game is not None or match.referee is not None
    # A built-in referee's limits are for a bot that has a core to itself, and here nothing says that it has.
    keys |= {"time_scale": 5} if match.game else {}
    with blaming(path):
        config = parsed_config({"name": file_stem(path.stem), "match": keys if plays else keys | {"referee": ""}})
    bot = PrivateBot([path], config.bot, path.resolve().parent)
    with blaming(path):
        config = _with_marks(config, bot.knobs)
    target = OutsideTarget(
        Setup(config, Path.cwd(), path, bot), str(path.resolve()), kinds if plays else {"referee": _Unsaid}
    )
    target.options, target.sources = match.words(), (str(path.resolve()),)
    return target


class _Unsaid(ProgramReferee):
    """Its knobs can be listed without a game."""

    def check(self) -> None:
        raise InputError(UNSAID)

    def game(self, players: Sequence[Player], seed: int) -> GameResult:
        raise InputError(UNSAID)


def _with_marks(config: Config, knobs: dict[str, KnobKeys]) -> Config:
    """The source wins. `[params]` adds what a mark does not say, and knobs that the bot reads by itself."""
    params = {name: section.model_dump(exclude_unset=True) for name, section in config.params.items()}
    merged = params | {name: params.get(name, {}) | dict(keys) for name, keys in knobs.items()}
    return config.model_copy(update={"params": parsed_config({"params": merged, "match": {}}).params})


def _marked_files(config: Config, folder: Path) -> list[MarkedSource]:
    """Of the files that a bot with reading code of its own is built from or run with."""
    words = f"{config.bot.build or ''} {config.bot.command or ''}".replace("'", " ").split()
    found = []
    for path in (folder / word for word in dict.fromkeys(words) if Path(word).suffix):
        with suppress(InputError):  # such marks are not what the study goes by
            source = MarkedSource(path)
            knobs_of([source])
            found.append(source)
    return found


def _marks_beside(config: Config, folder: Path) -> dict[str, KnobKeys]:
    return {name: keys for source in _marked_files(config, folder) for name, keys in knobs_of([source]).items()}


def _from_words(config: Config, folder: Path) -> list[str]:
    return [word for source in _marked_files(config, folder) for word in ("--from", str(source.path))]


def _drift(path: Path, config: Config, marked: dict[str, KnobKeys], live: bool) -> Iterator[str]:
    written = {constant_name(name): section for name, section in config.params.items()}
    fix = (
        "The source's is used; take it out of [params]."
        if live
        else "To take the marks in: "
        + shlex.join(["tune", "init", *_from_words(config, path.parent), "-o", str(path), "--force"])
    )
    for name, keys in marked.items():
        section = written.get(constant_name(name))
        if not section and not live:
            yield f"the source marks {name}, which {path} lacks, so it is not tuned. {fix}"
        elif section and section.default != keys["default"]:
            yield (
                f"the source has {name} = {as_text(keys['default'])}, but {path} has {as_text(section.default)}. {fix}"
            )
