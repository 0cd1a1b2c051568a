"""tune.toml: its keys, and messages that say which one is wrong."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from params.errors import InputError, shown, suggestion
from params.files import blaming, read_toml
from params.formats import variable_name
from params.schema import Kind, Knob, Options, Schema, Value, bounds

NAME = re.compile(r"\w([^=,\"\\]{0,98}[^=,\"\\\s])?")
DURATION = re.compile(r"(\d+\.?\d*|\.\d+)\s*(ms|s|m|h|d|)")
UNITS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
MAX_SECONDS = 30 * 86400
KINDS: dict[type, Kind] = {bool: "switch", int: "int", float: "float"}
CHESS, LIMIT = "chess", "limit"
Scalar = bool | int | float | Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=1000)]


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
        help, options = self.help, Options(when=self.when, held=self.held)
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


class DrawSection(Section):
    movenumber: int = Field(0, ge=0)
    movecount: int = Field(1, ge=1)
    score: int = Field(0, ge=0)


class ResignSection(Section):
    movecount: int = Field(1, ge=1)
    score: int = Field(ge=0)
    twosided: bool = False


class MatchSection(Section):
    players: int = Field(2, ge=1, le=8)
    timeout: str | float = "60s"
    referee: str | None = None
    game: str | None = None
    python: str | None = None
    build: str | None = None
    server: str | None = None
    inputs: str | None = None
    protocol: Literal["scores", "relay"] | None = None
    minimize: bool = False
    symmetric: bool = False
    time_scale: float = Field(1.0, ge=0)
    starts: int | None = Field(None, ge=2, le=10_000_000)
    relative: bool | None = None
    batched: bool = False
    # Referees that print scores.
    negative_scores: bool = False
    score_line: int | None = None
    send_seed: bool | None = None
    score: str | None = None
    failure: Literal[False] | float | list[float] | None = None  # false: every score is a real one
    scorer: str | None = None
    # Chess.
    openings: str | None = None
    limit: str | None = None
    timemargin: int = Field(50, ge=0, le=3_600_000)  # milliseconds, as in fastchess
    draw: DrawSection | None = None
    resign: ResignSection | None = None
    maxmoves: int | None = Field(None, ge=1)
    pgn: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _solvers_play_alone(cls, keys: object) -> object:
        return {"players": 1} | keys if isinstance(keys, dict) and "inputs" in keys else keys

    @field_validator("failure", mode="wrap")
    @classmethod
    def _zero_is_not_false(cls, given: object, validated: ValidatorFunctionWrapHandler) -> object:
        return float(given) if type(given) in (int, float) else validated(given)  # type: ignore[arg-type]

    @property
    def failure_scores(self) -> list[float]:
        if isinstance(self.failure, list):
            return self.failure
        return [self.failure] if isinstance(self.failure, float) else []

    def check(self) -> None:
        needs = {
            "one player. With more, the higher score wins": (
                self.players == 1,
                ("inputs", "minimize", "relative", "failure", "score"),
            ),
            "a Python function": (self.python is not None, ("batched",)),
            "a referee": (self.referee is not None, ("score_line", "send_seed", "negative_scores")),
            "a referee or inputs": (self.referee is not None or self.inputs is not None, ("score",)),
            "a solver with inputs": (self.inputs is not None, ("scorer",)),
            "games with no inputs or openings to count": (self.inputs is None and self.openings is None, ("starts",)),
            f'game = "{CHESS}"': (
                self.game == CHESS,
                ("openings", "limit", "timemargin", "draw", "resign", "maxmoves", "pgn"),
            ),
        }
        for what, (is_so, keys) in needs.items():
            for key in keys:
                given = getattr(self, key)
                if not is_so and key in self.model_fields_set and given is not None and given is not False:
                    raise InputError(f"match.{key} is for {what}; remove it, or correct the rest of [match].")


class BotSection(Section):
    build: str | None = None
    command: str | None = None
    params: Literal["env", "args", "file"] = "env"
    deterministic: bool | None = None
    source: str | list[str] | None = None
    options: dict[str, Scalar] = {}


class EffortSection(Section):
    name: str = Field(pattern=r"^[\w][\w .+-]{0,39}$")
    set: dict[str, Scalar] = {}
    limit: str | None = None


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

    def check(self) -> None:
        """A key that would be ignored is a mistake."""
        self.match.check()
        for_chess = {
            "bot.options": bool(self.bot.options),
            "effort.limit": any(effort.limit is not None for effort in self.effort),
            "opponent.options": any(opponent.options for opponent in self.opponent),
        }
        for key in (key for key, given in for_chess.items() if given and self.match.game != CHESS):
            raise InputError(f'{key} is for game = "{CHESS}"; remove it, or correct [match].')
        if any(opponent.options and opponent.command is None for opponent in self.opponent):
            raise InputError("opponent.options is for another engine. Give its command, or use set for your own.")

    def knob_schema(self) -> Schema:
        """A knob that an effort sets is held."""
        if not self.params:
            raise InputError("[params] is missing or empty. Add a knob, or name a marked file in bot.source.")
        fixed: dict[str, Value] = {name: value for effort in self.effort for name, value in effort.set.items()}
        _check_names([*self.params, *(name for name in fixed if name not in self.params)])
        knobs = []
        with blaming("[params]"):
            for name, section in self.params.items():
                knobs.append(replace(section.knob(name), held=section.held or name in fixed))
        return Schema(tuple(knobs), tuple(map(_ordered_pair, self.constraints)))


def _ordered_pair(text: str) -> tuple[str, str]:
    first, sign, second = text.partition("<=")
    if not sign:
        raise InputError(f'constraints: cannot read {shown(text)}. Write it as "first <= second".')
    return first.strip(), second.strip()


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


def _section_at(location: tuple[Any, ...]) -> type[Section]:
    if not location:
        return Config
    if location[0] == "match" and len(location) > 1:
        return get_args(MatchSection.model_fields[location[1]].annotation)[0]
    annotation: Any = Config.model_fields[location[0]].annotation
    return get_args(annotation)[-1] if get_args(annotation) else annotation


def _explained(error: ValidationError) -> str:
    # A misspelt key also shows as a missing one, and the misspelling is the better message.
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    location = problem["loc"]
    if problem["type"] not in ("extra_forbidden", "missing"):
        location = tuple(part for part in location if not re.fullmatch(r"bool|int|float|(constrained-)?str", str(part)))
    key = ".".join(f"[{part + 1}]" if isinstance(part, int) else part for part in location).replace(".[", "[")
    if problem["type"] == "extra_forbidden":
        return f"there is no key {shown(key)}. {suggestion(str(location[-1]), _section_at(location[:-1]).model_fields)}"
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


def parsed_config(document: dict[str, Any]) -> Config:
    try:
        return Config.model_validate(document)
    except ValidationError as error:
        raise InputError(_explained(error)) from None


def read_config(path: Path) -> Config:
    document = read_toml(path)
    with blaming(path):
        return parsed_config(document)
