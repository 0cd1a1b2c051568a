"""From a tune.toml, a marked source file or a function to the description of a target."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from params.errors import InputError, blaming
from params.files import file_stem, from_here, read_toml
from params.formats import constant_name
from params.marks.comments import KnobKeys
from params.marks.source import MarkedSource, knobs_of
from params.marks.syntax import LANGUAGES
from params.schema import Schema, as_text
from sim.build.marked import MarkedBot
from sim.config import Config, MatchSection, parsed_config, validated
from sim.contract import Description, Target
from sim.custom.efforts import CustomEfforts
from sim.custom.origin import Origin
from sim.custom.target import CustomTarget
from sim.process.commands import split_command
from sim.process.system import system
from sim.referees.base import Referee

Kinds = Sequence[type[Referee[MatchSection]]]
# A built-in referee's limits are for a bot that has a core to itself, and a bare source file does not say that it has.
LENIENT_TIME_SCALE = 5
CODINGAME = "codingame:"  # before a class path, in --game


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


def marks_beside(config: Config, folder: Path) -> dict[str, KnobKeys]:
    return {name: keys for source in _marked_files(config, folder) for name, keys in knobs_of([source]).items()}


def _from_words(config: Config, folder: Path) -> list[str]:
    return [word for source in _marked_files(config, folder) for word in ("--from", str(source.path))]


def drift(path: Path, config: Config, marked: dict[str, KnobKeys], live: bool) -> Iterator[str]:
    """Where a source's marks and the `[params]` of its tune.toml have drifted apart."""
    written = {constant_name(name): section for name, section in config.params.items()}
    fix = (
        "The source's is used; take it out of [params]."
        if live
        else "To take the marks in: "
        + system.joined(["tune", "init", *_from_words(config, path.parent), "-o", str(path), "--force"])
    )
    for name, keys in marked.items():
        section = written.get(constant_name(name))
        if not section and not live:
            yield f"the source marks {name}, which {path} lacks, so it is not tuned. {fix}"
        elif section and section.default != keys["default"]:
            yield (
                f"the source has {name} = {as_text(keys['default'])}, but {path} has {as_text(section.default)}. {fix}"
            )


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


@dataclass(frozen=True)
class CustomDescription(Description):
    name: str
    schema: Schema
    efforts: CustomEfforts
    notes: tuple[str, ...]
    origin: Origin
    kind: type[Referee[MatchSection]] | None  # None for a source file that was given no game

    def require_knobs(self) -> None:
        if self.schema.knobs:
            return
        if self.origin.marked:
            MarkedSource(from_here(self.origin.marked.listed[0]))  # refuses it, and lists what looks like weights
        raise InputError(
            f"{self.origin.label}: [params] is missing or empty. Add a knob, or name a marked file in bot.source."
        )

    def open(self) -> Target:
        with blaming(self.origin.label):
            if not self.kind:
                raise InputError("say how its games are played. Add --game puzzle, say, or --referee COMMAND.")
            return CustomTarget(self, self.efforts, self.origin, self.kind)


def _commands(config: Config, kind: type[Referee[MatchSection]], folder: Path) -> dict[str, tuple[str, ...]]:
    texts = {"match.build": config.match.build}
    if not config.bot.source:
        if kind.seats_programs and config.bot.command is None:
            raise InputError('bot.command is missing. Add a [bot] section with, say, command = "./bot".')
        texts |= {"bot.build": config.bot.build, "bot.command": config.bot.command if kind.seats_programs else None}
    texts |= {f"match.{key}": text for key, text in config.match.commands().items()}
    for number, opponent in enumerate(config.opponent, 1):
        if opponent.command is not None and (opponent.set is not None or not kind.seats_programs):
            raise InputError(
                f"opponent[{number}]: a command cannot go with set, or with a game that seats no programs. Remove one."
            )
        texts[f"opponent[{number}].command"] = opponent.command
    commands = {}
    for key, text in texts.items():
        if text is not None:
            with blaming(key):
                commands[key] = split_command(text, folder, must_exist=False)
    return commands


def _described(origin: Origin, kinds: Kinds, notes: Sequence[str] = ()) -> CustomDescription:
    kind = next((each for each in kinds if each.keys is type(origin.config.match)), None)
    with blaming(origin.label):
        config = _with_marks(origin.config, origin.marked.knobs) if origin.marked else origin.config
        schema = config.knob_schema()
        config.check(origin.folder)
        commands = _commands(config, kind, origin.folder) if kind else {}
        # A game that runs no bot only takes its knobs from the marks.
        marked = origin.marked if not kind or kind.seats_programs else None
        efforts = CustomEfforts(config.effort, marked)
    return CustomDescription(
        config.name or origin.folder.name,
        schema,
        efforts,
        (*notes, *(origin.marked.notes if origin.marked else ())),
        replace(origin, config=config, commands=commands, marked=marked),
        kind,
    )


def _parsed(document: Mapping[str, object], kinds: Kinds, label: object) -> Config:
    with blaming(label):
        return parsed_config(document, [kind.keys for kind in kinds])


def describe_function(
    function: Callable[..., object], document: Mapping[str, object], reference: str, kinds: Kinds
) -> Description:
    """`document` is like a tune.toml."""
    label = str(document["name"])
    return _described(Origin(_parsed(document, kinds, label), Path.cwd(), label, reference, function=function), kinds)


def describe_file(path: Path, match: MatchOptions, kinds: Kinds) -> Description:
    if path.suffix.lower() in LANGUAGES:
        return _describe_source(path, match, kinds)
    if match:
        raise InputError(
            "--game, --referee and --players go with C++, C, Rust, Java, C#, Go, Python or JavaScript source, and "
            f"{path} is none. In a tune.toml, say that in [match]."
        )
    config = _parsed(read_toml(path), kinds, path)
    folder = path.resolve().parent
    listed = config.bot.sources_in(path.parent)
    marked = MarkedBot.read(listed, folder) if listed else None
    notes = list(drift(path, config, marked.knobs if marked else marks_beside(config, folder), live=bool(marked)))
    origin = Origin(config, folder, str(path), str(path.resolve()), marked=marked, file=folder / path.name)
    return _described(origin, kinds, notes)


def _describe_source(path: Path, match: MatchOptions, kinds: Kinds) -> Description:
    """Its programs run in the folder where the command was typed."""
    keys = {key: value for key, value in vars(match).items() if value is not None}
    keys |= {"time_scale": LENIENT_TIME_SCALE} if match.game else {}
    if match.game and match.game.startswith(CODINGAME):
        class_path = keys.pop("game").removeprefix(CODINGAME)
        if with_league := re.fullmatch(r"(.+)@(\d{1,9})", class_path):
            class_path, keys["league"] = with_league[1], int(with_league[2])
        keys["codingame"] = class_path.split(os.pathsep)
    document = {"name": file_stem(path.stem), "match": keys, "bot": {"source": str(path)}}
    config = _parsed(document, kinds, path) if keys.keys() - {"players"} else validated(Config, document)
    marked = MarkedBot.read([path], path.resolve().parent)
    return _described(Origin(config, Path.cwd(), str(path), str(path.resolve()), match.words(), marked=marked), kinds)


def _with_marks(config: Config, knobs: dict[str, KnobKeys]) -> Config:
    """The source wins. `[params]` adds what a mark does not say, and knobs that the bot reads by itself."""
    params = {name: section.model_dump(exclude_unset=True) for name, section in config.params.items()}
    merged = params | {name: params.get(name, {}) | dict(keys) for name, keys in knobs.items()}
    return config.model_copy(update={"params": validated(Config, {"params": merged, "match": {}}).params})
