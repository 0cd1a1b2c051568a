"""tune.toml: its keys, and messages that say which one is wrong."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import isclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal, TypeVar, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from params.errors import InputError, blaming, shown, suggestion
from params.formats import variable_name
from params.schema import Kind, Knob, Options, Schema, Value, bounds

NAME = re.compile(r"\w([^=,\"\\]{0,98}[^=,\"\\\s])?")
DURATION = re.compile(r"(\d+\.?\d*|\.\d+)\s*(ms|s|m|h|d|)")
UNITS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
MAX_SPEED = 1000
MAX_SECONDS = 30 * 86400
KINDS: dict[type, Kind] = {bool: "switch", int: "int", float: "float"}
Text = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=1000)]
Scalar = bool | int | float | Text


def seconds_in(duration: str | float) -> float:
    """Such as 90, "500ms", "10m" or "1h30m"."""
    text = str(duration).strip().lower()
    seconds = sum(float(amount) * UNITS[unit] for amount, unit in DURATION.findall(text))
    if len(parts := DURATION.findall(text)) > 1 and not all(unit for _, unit in parts):
        raise InputError(f"{shown(duration)} has a number without its unit. Write it like 1h30m.")
    if DURATION.sub("", text).strip() or not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"{shown(duration)} is not a time above zero and up to 30 days. Write it like 90s, 10m or 2h.")
    return seconds


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


Kept = TypeVar("Kept", bound=Section)


class KnobSection(Section):
    default: Scalar
    min: float | None = None
    max: float | None = None
    log: bool = False
    choices: list[Scalar] | None = Field(None, max_length=100)
    help: str = ""
    when: str | None = None
    held: bool = False
    step: float | None = None

    def knob(self, name: str) -> Knob:
        help = self.help
        options = Options(when=self.when, held=self.held)
        if self.choices is not None or isinstance(self.default, str | bool):
            if self.min is not None or self.max is not None or self.log or self.step:
                raise InputError(
                    f"{name}: only a number has min, max, step and log. Remove them, or write a number as its default."
                )
            if self.choices is not None:
                return Knob(name, "choice", self.default, help=help, choices=tuple(self.choices), **options)
            if isinstance(self.default, str):
                raise InputError(f"{name}: a text knob needs its options. Add choices = [...].")
            return Knob(name, "switch", self.default, help=help, **options)
        options |= Options(log=self.log, step=self.step)
        return Knob(name, KINDS[type(self.default)], self.default, *bounds(self.min, self.max), help, **options)


class MatchSection(Section):
    """The keys that every kind of referee takes. Each kind adds its own in a subclass."""

    key: ClassVar[str] = ""  # the one that asks for this kind
    purpose: ClassVar[str] = ""  # completes "match.KEY is for ..."
    solo_keys: ClassVar[tuple[str, ...]] = ("minimize", "relative", "failure")
    sets_engine_options: ClassVar[bool] = False  # it reads `options` and `limit` in the other sections

    players: int = Field(2, ge=1, le=8)
    timeout: str | float = "60s"
    build: str | None = None
    minimize: bool = False
    symmetric: bool = False
    time_scale: float = Field(1.0, ge=0)
    starts: int | None = Field(None, ge=2, le=10_000_000)
    relative: bool | None = None
    failure: Literal[False] | float | list[float] | None = None  # false: every score is a real one

    @field_validator("failure", mode="wrap")
    @classmethod
    def _zero_is_not_false(cls, given: object, validated: ValidatorFunctionWrapHandler) -> object:
        return float(given) if isinstance(given, int | float) and not isinstance(given, bool) else validated(given)

    @property
    def failure_scores(self) -> list[float]:
        if isinstance(self.failure, list):
            return self.failure
        return [self.failure] if isinstance(self.failure, float) else []

    @classmethod
    def claims(cls, table: Mapping[str, object]) -> bool:
        """Whether a `[match]` that has this kind's key is for this kind. Kinds may share a key."""
        return True

    def commands(self) -> dict[str, str]:
        """By key: the programs that it runs."""
        return {}

    def folder_of(self, key: str) -> str:
        """Where the program of that key runs, from the tune.toml."""
        return "."

    def check(self, config: "Config", folder: Path) -> None:
        """Raise InputError for what cannot go together. Nothing has been built yet."""


class BotSection(Section):
    build: str | None = None
    command: str | None = None
    params: Literal["env", "args", "file"] = "env"
    deterministic: bool | None = None
    source: str | list[str] | None = None
    root: Text | None = None
    exclude: list[Text] = []
    options: dict[str, Scalar] = {}

    def sources_in(self, folder: Path) -> list[Path]:
        names = [self.source] if isinstance(self.source, str) else self.source or []
        return [Path(os.path.normpath(folder / name)) for name in names]


class EffortSection(Section):
    name: str = Field(pattern=r"^[\w][\w .+-]{0,39}$")
    set: dict[str, Scalar] = {}
    limit: str | None = None
    speed: float = Field(1.0, ge=1, le=MAX_SPEED)


class OpponentSection(Section):
    name: str | None = None
    command: str | None = None
    set: dict[str, Scalar] | None = None
    options: dict[str, Scalar] = {}
    weight: float = Field(1.0, gt=0, le=1e6)
    held_out: bool = False


class Config(Section):
    name: str | None = None
    params: dict[str, KnobSection] = {}
    constraints: list[str] = []
    match: MatchSection
    bot: BotSection = BotSection()
    effort: list[EffortSection] = Field([], max_length=8)
    opponent: list[OpponentSection] = Field([], max_length=50)

    def check(self, folder: Path) -> None:
        """A key that would be ignored is a mistake."""
        if self.match.players > 1:
            for key in self.match.solo_keys:
                if getattr(self.match, key) is not None and getattr(self.match, key) is not False:
                    raise InputError(f"match.{key} is for one player. With more, the higher score wins; remove it.")
        for_engines = {
            "bot.options": bool(self.bot.options),
            "effort.limit": any(effort.limit is not None for effort in self.effort),
            "opponent.options": any(opponent.options for opponent in self.opponent),
        }
        for key in (key for key, given in for_engines.items() if given and not self.match.sets_engine_options):
            raise InputError(f'{key} is for game = "chess"; remove it, or correct [match].')
        if len({effort.name for effort in self.effort}) < len(self.effort):
            raise InputError("effort.name: two efforts have one name. Rename one.")
        if self.match.players == 1 and self.opponent:
            raise InputError("[[opponent]]: a game for one player has no opponents. Remove them.")
        with blaming("match.timeout"):
            seconds_in(self.match.timeout)
        self.match.check(self, folder)
        if any(opponent.options and opponent.command is None for opponent in self.opponent):
            raise InputError("opponent.options is for another engine. Give its command, or use set for your own.")

    def knob_schema(self) -> Schema:
        """A knob that an effort sets is held."""
        fixed: dict[str, Value] = {name: value for effort in self.effort for name, value in effort.set.items()}
        _check_names([*self.params, *(name for name in fixed if name not in self.params)])
        knobs = []
        with blaming("[params]"):
            for name, section in self.params.items():
                knobs.append(replace(section.knob(name), held=section.held or name in fixed))
        return Schema(tuple(knobs), tuple(self.constraints))


def _check_names(names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if not NAME.fullmatch(name) or not name.isprintable():
            raise InputError(
                f"{shown(name)} cannot name a knob. Start with a letter, and use up to 100 characters, none of them "
                "= , or a quote."
            )
        if seen.setdefault(variable := variable_name(name), name) != name:
            raise InputError(f"{seen[variable]} and {name} would both be the variable {variable}. Rename one.")


def _section_at(top: type[Section], location: Sequence[int | str]) -> type[Section]:
    section = top
    for part in location:
        if part in section.model_fields:
            annotation = section.model_fields[str(part)].annotation
            kinds = [
                each for each in (annotation, *get_args(annotation)) if isclass(each) and issubclass(each, Section)
            ]
            section = kinds[0] if kinds else section
    return section


def _explained(error: ValidationError, top: type[Section], within: tuple[str, ...] = ()) -> str:
    # A misspelt key also shows as a missing one, and the misspelling is the better message.
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    location = (*within, *problem["loc"])
    if problem["type"] not in ("extra_forbidden", "missing"):
        location = tuple(
            part for part in location if not re.fullmatch(r"bool|int|float|(constrained-)?str|\w+\[.*", str(part))
        )
    key = ".".join(f"[{part + 1}]" if isinstance(part, int) else part for part in location).replace(".[", "[")
    if problem["type"] == "extra_forbidden":
        known = _section_at(top, problem["loc"][:-1]).model_fields
        return f"there is no key {shown(key)}. {suggestion(str(location[-1]), known)}"
    if problem["type"] == "missing":
        return f"{key} is missing. Add it."
    if problem["type"] == "model_type":
        example = "{ default = 3, min = 1, max = 6 }" if location[0] == "params" else f"[{location[0]}]"
        example = "{ movecount = 3, score = 600 }" if key in ("match.draw", "match.resign") else example
        return f"{key} must be a table. Write it like {example}."
    if problem["type"] == "list_type" and location[0] in ("effort", "opponent"):
        return f"{key} is a list of tables. Write [[{key}]], with double brackets."
    wanted = "a finite number, true, false or text" if problem["loc"][-1] == "bool" else None
    return f"{key} cannot be {shown(problem['input'])}. {f'Use {wanted}' if wanted else problem['msg']}."


def validated(section: type[Kept], table: object, within: tuple[str, ...] = ()) -> Kept:
    try:
        return section.model_validate(table)
    except ValidationError as error:
        raise InputError(_explained(error, section, within)) from None


def _match_section(table: Mapping[str, object], kinds: Sequence[type[MatchSection]]) -> MatchSection:
    owners = {key: kind for kind in reversed(kinds) for key in kind.model_fields}
    for key in (key for key in table if key not in owners):
        raise InputError(f"there is no key {shown(f'match.{key}')}. {suggestion(key, owners)}")
    keys = list(dict.fromkeys(kind.key for kind in kinds))
    if sum(key in table for key in keys) != 1:
        raise InputError(f"[match] needs exactly one of {', '.join(keys)}.")
    kind = next(kind for kind in kinds if kind.key in table and kind.claims(table))
    for key in (key for key, given in table.items() if key not in kind.model_fields and given is not False):
        raise InputError(f"match.{key} is for {owners[key].purpose}; remove it, or correct the rest of [match].")
    return validated(kind, {key: given for key, given in table.items() if key in kind.model_fields}, ("match",))


def parsed_config(document: Mapping[str, object], kinds: Sequence[type[MatchSection]]) -> Config:
    match = document.get("match")
    if not isinstance(match, dict):
        return validated(Config, document)
    rest = validated(Config, {**document, "match": {}})
    return rest.model_copy(update={"match": _match_section(match, kinds)})
