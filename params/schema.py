"""A knob is declared once; validation, search spaces, kernel records and exports derive from it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypedDict, Unpack

from params.constraints import Constraint, read_constraint
from params.errors import InputError, blaming, shown, suggestion

Value = float | int | bool | str
Values = dict[str, Value]
Kind = Literal["float", "int", "switch", "choice"]

MAX_KNOBS = 500
OPEN_RANGE = 1e4  # times its starting value: how far a search may take a knob that has no bound
MAX_MAGNITUDE = 1e15  # integers stay exact in a float
NUDGE = 1 / 8  # of the way to a far value: near enough to play a sensible game
SWITCH_WORDS = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}


@dataclass(frozen=True)
class Knob:
    name: str
    kind: Kind
    default: Value
    low: float = 0  # a number may have infinite bounds
    high: float = 1
    help: str = ""
    log: bool = False
    choices: tuple[Value, ...] = ()
    when: str | None = None  # what must hold for this knob to matter: a switch's name, or `choice=value`
    held: bool = False  # searched only when asked for by name
    step: float | None = None  # a change that would just matter: the search's first guess at its scale
    limits: tuple[float, float] | None = None  # what the bot can play, if the range is only where a search looks

    def __post_init__(self) -> None:
        if self.numeric:
            self._check_range()
        elif self.kind == "choice" and (len(set(self.choices)) < max(2, len(self.choices))):
            raise InputError(f"{self.name}: choices must list at least two values, each once.")
        object.__setattr__(self, "default", self.checked(self.default))

    @property
    def numeric(self) -> bool:
        return self.kind in ("float", "int")

    def _check_range(self) -> None:
        if self.step is not None and not 0 < self.step <= MAX_MAGNITUDE:
            raise InputError(f"{self.name}: step must be above zero. Give a change that would just matter.")
        if not all(abs(bound) <= MAX_MAGNITUDE or math.isinf(bound) for bound in (self.low, self.high)):
            raise InputError(f"{self.name}: min and max must be finite numbers within +/-{MAX_MAGNITUDE:g}.")
        if self.low >= self.high:
            raise InputError(f"{self.name}: min ({self.low:g}) must be below max ({self.high:g}).")
        if self.log and (-math.inf < self.low <= 0 or (isinstance(self.default, int | float) and self.default <= 0)):
            raise InputError(
                f"{self.name}: a log scale cannot reach zero. Raise min and the default above 0, or drop log."
            )
        if self.kind == "int" and any(math.isfinite(bound) and bound % 1 for bound in (self.low, self.high)):
            raise InputError(
                f"{self.name}: an integer knob needs whole bounds. For fractions, write its default with a point (3.0)."
            )

    def checked(self, value: object) -> Value:
        """`value` in this knob's own type, or an error that says what is allowed."""
        if self.kind == "switch":
            if isinstance(value, int) and value in (0, 1):
                return bool(value)
        elif self.kind == "choice":
            if value in self.choices:
                return self.choices[self.choices.index(value)]
        elif isinstance(value, int | float) and not isinstance(value, bool) and self._holds(value):
            if self.kind == "float":
                return float(value)
            if value == int(value):
                return int(value)
        if self.numeric and isinstance(value, int | float) and MAX_MAGNITUDE < abs(value) < math.inf:
            raise InputError(
                f"{self.name} cannot be {shown(value)}: the limit is +/-{MAX_MAGNITUDE:g}. Tune a factor of it."
            )
        raise InputError(f"{self.name} cannot be {shown(value)}. Use {self.allowed(self.playable)}.")

    @property
    def playable(self) -> tuple[float, float]:
        return self.limits or (self.low, self.high)

    def _holds(self, value: float) -> bool:
        low, high = self.playable
        return low <= value <= high and abs(value) <= MAX_MAGNITUDE and (value > 0 or not self.log)

    def reaching(self, value: Value) -> "Knob":
        """With its range widened to that value."""
        if not self.numeric or self.low <= float(value) <= self.high:
            return self
        return replace(self, low=min(self.low, float(value)), high=max(self.high, float(value)))

    def parsed(self, text: str) -> Value:
        """A value as typed on a command line."""
        text = text.strip()
        if self.kind == "switch":
            return self.checked(SWITCH_WORDS.get(text.lower(), text))
        if self.kind == "choice":
            return self.checked(next((choice for choice in self.choices if as_text(choice) == text), text))
        try:
            return self.checked(float(text))
        except ValueError:
            return self.checked(text)

    def allowed(self, ends: tuple[float, float] | None = None) -> str:
        if self.kind == "switch":
            return "true or false"
        if self.kind == "choice":
            return "one of " + ", ".join(map(as_text, self.choices))
        least, most = ends or (self.low, self.high)
        low = f" from {least:.12g}" if math.isfinite(least) else (" above 0" if self.log else "")
        high = f" {'to' if math.isfinite(least) else 'up to'} {most:.12g}" if math.isfinite(most) else ""
        return f"{'a whole number' if self.kind == 'int' else 'a number'}{low}{high}"

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.span)

    def _within(self, value: float, factor: float) -> "Knob":
        """With each missing bound put `factor` times the size of `value` away."""
        reach = factor * (abs(value) or 10 * (self.step or 0.1))
        low, high = (value / (1 + factor), value * (1 + factor)) if self.log else (value - reach, value + reach)
        limit = 2**31 - 1 if self.kind == "int" and abs(value) < 2**30 else MAX_MAGNITUDE
        low, high = max(low, -limit), min(high, limit)
        if self.kind == "int":
            low = max(1, math.floor(low)) if self.log else math.floor(low)
            high = math.ceil(high)
        bounds = (own if math.isfinite(own) else made for own, made in ((self.low, low), (self.high, high)))
        return replace(self, default=value, low=next(bounds), high=next(bounds))

    def fenced(self, start: Value) -> "Knob":
        """With the finite bounds that a search keeps within."""
        return self if self.bounded else self._within(float(start), OPEN_RANGE)

    def around(self, value: float) -> "Knob":
        """With bounds that are fit to draw or to scan."""
        return self if self.bounded else self._within(value, 3 if self.log else 1)

    def far_values(self, value: Value) -> tuple[Value, Value]:
        """Two that are as unlike `value` as is sensible."""
        if self.numeric:
            reach = self.around(float(value))
            return self.checked(reach.low), self.checked(reach.high)
        others = [option for option in self.options if option != value]
        return others[0], others[-1]

    def nudged(self, value: Value, share: float = NUDGE) -> Value:
        """Another value, that share of the way to a far one."""
        low, high = self.far_values(value)
        if not self.numeric:
            return high
        step = (float(high if high != value else low) - float(value)) * share
        return self.checked(float(value) + (math.copysign(math.ceil(abs(step)), step) if self.kind == "int" else step))

    def tidied(self, value: float, precision: float) -> float:
        """Without the digits that are finer than `precision`."""
        precision = min(precision, abs(value) / 100) if self.log else precision
        return min(self.high, max(self.low, round(value, -math.floor(math.log10(precision))) + 0.0))

    def scaled(self, value: float) -> float:
        return math.log(value) if self.log else value

    def fraction(self, value: float) -> float:
        """Where `value` lies in the range, on the knob's scale: 0 at min, 1 at max."""
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def at(self, fraction: float) -> float:
        """The inverse of `fraction`, kept inside the range."""
        value = self.low * (self.high / self.low) ** fraction if self.log else self.low + fraction * self.span
        return min(self.high, max(self.low, value))

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def options(self) -> tuple[Value, ...]:
        """What a switch or a choice can be."""
        return () if self.numeric else self.choices or (False, True)

    def code(self, value: Value) -> float:
        """A value as it stands in a table of numbers: an option by its place."""
        return float(value if self.numeric else self.options.index(value))

    def decoded(self, code: float) -> Value:
        return float(code) if self.kind == "float" else int(code) if self.numeric else self.options[int(code)]

    def described(self) -> "KnobJson":
        cast = int if self.kind == "int" else float
        low, high = (cast(bound) if self.numeric and math.isfinite(bound) else None for bound in (self.low, self.high))
        return KnobJson(
            name=self.name, type=self.kind, default=self.default, min=low, max=high, help=self.help, log=self.log,
            choices=list(self.choices), when=self.when, held=self.held, step=self.step, limits=self.limits,
        )  # fmt: skip


@dataclass(frozen=True)
class KnobJson:
    """A knob as JSON has it."""

    name: str
    type: Kind
    default: Value
    min: int | float | None
    max: int | float | None
    help: str
    log: bool
    choices: list[Value]
    when: str | None
    held: bool
    step: float | None = None
    limits: tuple[float, float] | None = None

    def knob(self) -> Knob:
        low, high = bounds(self.min, self.max) if self.type in ("int", "float") else (0, 1)
        details = self.help, self.log, tuple(self.choices), self.when, self.held, self.step, self.limits
        return Knob(self.name, self.type, self.default, low, high, *details)


def bounds(low: float | None, high: float | None) -> tuple[float, float]:
    return -math.inf if low is None else low, math.inf if high is None else high


class Options(TypedDict, total=False):
    log: bool
    when: str | None
    held: bool
    step: float | None
    limits: tuple[float, float]


def number(name: str, default: float, low: float, high: float, help: str = "", **options: Unpack[Options]) -> Knob:
    return Knob(name, "float", default, low, high, help, **options)


def integer(name: str, default: int, low: int, high: int, help: str = "", **options: Unpack[Options]) -> Knob:
    return Knob(name, "int", default, low, high, help, **options)


def switch(name: str, default: bool, help: str = "", **options: Unpack[Options]) -> Knob:
    return Knob(name, "switch", default, help=help, **options)


def choice(name: str, default: Value, choices: tuple[Value, ...], help: str = "", **options: Unpack[Options]) -> Knob:
    return Knob(name, "choice", default, help=help, choices=choices, **options)


def with_limits(*knobs: Knob) -> tuple[Knob, ...]:
    """Of a built-in bot. Unless it has limits, a float may be almost anything, and an integer keeps its range."""

    def limits(knob: Knob) -> tuple[float, float] | None:
        if knob.kind == "float":
            return knob.limits or (1e-6 if knob.log else -1e6, 1e6)
        return knob.playable if knob.numeric else None

    return tuple(replace(knob, limits=limits(knob)) for knob in knobs)


def as_text(value: Value) -> str:
    """A value as outside programs receive it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Schema:
    knobs: tuple[Knob, ...]
    constraints: tuple[str, ...] = ()  # such as "first <= last"

    def __post_init__(self) -> None:
        if len(self.knobs) > MAX_KNOBS:
            raise InputError(f"There are {len(self.knobs)} knobs; the limit is {MAX_KNOBS}. Remove some.")
        for knob in self.knobs:
            self.condition(knob)
        for constraint in self.linear_constraints:
            with blaming(f"constraints: {shown(constraint.text)}"):
                for name in constraint.names:
                    if not self[name].numeric:
                        raise InputError(f"{name} is a {self[name].kind}, and only numbers can be compared.")
        self.check_constraints(self.defaults())

    @cached_property
    def linear_constraints(self) -> list[Constraint]:
        return [each for text in self.constraints for each in read_constraint(text, self.by_name)]

    def condition(self, knob: Knob) -> Values:
        """The value that another knob must have for this one to matter, if there is one."""
        if knob.when is None:
            return {}
        name, equals, text = knob.when.partition("=")
        with blaming(f"{knob.name}: when"):
            other = self[name.strip()]
            if other.numeric or other is knob or not (equals or other.kind == "switch"):
                raise InputError("it must name a switch, or another knob's choice, as in mode=fast.")
            return {other.name: other.parsed(text.lstrip("=").strip(" '\"")) if equals else True}

    def matters(self, knob: Knob, values: Values) -> bool:
        return self.condition(knob).items() <= values.items()

    @cached_property
    def by_name(self) -> dict[str, Knob]:
        return {knob.name: knob for knob in self.knobs}

    def __iter__(self) -> Iterator[Knob]:
        return iter(self.knobs)

    def __getitem__(self, name: str) -> Knob:
        if name not in self.by_name:
            raise InputError(f"There is no knob {shown(name)}. {suggestion(name, self.by_name)}")
        return self.by_name[name]

    def defaults(self) -> Values:
        return {knob.name: knob.default for knob in self.knobs}

    def completed(self, given: Mapping[str, object]) -> Values:
        """A full, valid parameter set: `given` over the defaults."""
        values = self.defaults() | {name: self[name].checked(value) for name, value in given.items()}
        self.check_constraints(values)
        return values

    def check_constraints(self, values: Values) -> None:
        for constraint in self.linear_constraints:
            if not constraint.holds(values):
                given = ", ".join(f"{name} = {values[name]}" for name in constraint.names)
                raise InputError(f"The constraint {shown(constraint.text)} does not hold for {given}. Change a value.")

    def repaired(self, values: Values, free: frozenset[str]) -> Values:
        """`values` brought within the constraints as far as moving `free` knobs can: down first, and then up."""
        values = dict(values)
        for direction, rounded in ((1, math.floor), (-1, math.ceil)):
            for constraint in self.linear_constraints * len(self.linear_constraints):  # repeated, so that chains settle
                for name in constraint.names:
                    if name in free and direction * constraint.terms[name] > 0 and not constraint.holds(values):
                        values[name] = self._nearest(constraint, name, values, rounded)
        return values

    def within_constraints(self, values: Values, free: frozenset[str], valid: Values) -> Values:
        """Where no repair is found, the constrained knobs are those of the `valid` set."""
        values = self.repaired(values, free)
        if all(constraint.holds(values) for constraint in self.linear_constraints):
            return values
        return values | {name: valid[name] for constraint in self.linear_constraints for name in constraint.names}

    def nudged(self, values: Values, knobs: Iterable[Knob], share: float = NUDGE) -> Values:
        """Another valid set."""
        moved = {knob.name: knob.nudged(values[knob.name], share) for knob in knobs}
        return self.repaired(values | moved, frozenset(values))

    def _nearest(self, constraint: Constraint, name: str, values: Values, rounded: Callable[[float], int]) -> Value:
        knob = self[name]
        wanted = constraint.limit_of(name, values)
        if knob.kind == "int":
            wanted = round(wanted) if constraint.holds(values | {name: round(wanted)}) else rounded(wanted)
        if knob.log and wanted <= 0:
            return values[name]
        return knob.checked(min(knob.high, MAX_MAGNITUDE, max(knob.low, -MAX_MAGNITUDE, wanted)))

    def assignment(self, text: str) -> tuple[str, Value]:
        """The knob and value of `name=value`."""
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{shown(text)} is not an assignment. Write it as name=value.")
        return name.strip(), self[name.strip()].parsed(value)

    def assignments(self, texts: Iterable[str]) -> Values:
        values: Values = {}
        for name, value in map(self.assignment, texts):
            if values.setdefault(name, value) != value:
                raise InputError(f"{name} is given two values. Keep one.")
        return values

    def holding(self, *names: str) -> "Schema":
        return replace(self, knobs=tuple(replace(knob, held=True) if knob.name in names else knob for knob in self))
