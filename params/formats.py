"""A parameter set as text for other programs and languages."""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import tomlkit

from params.errors import InputError
from params.schema import Knob, Schema, Value, Values, as_text

TAKEN_IN_CPP = Path(__file__).with_name("cpp_names.txt")  # in capitals, by <bits/stdc++.h> with glibc
SPSA_FORMATS = ("spsa", "fishtest")
LEAST_WHOLE_STEP = 0.5  # of a probe that is rounded


def constant_name(knob: str) -> str:
    return re.sub(r"^(?=\d)|\W", "_", knob, flags=re.ASCII).upper()


@cache
def variable_name(knob: str) -> str:
    return f"TUNE_{constant_name(knob)}"


def as_variables(values: Values) -> dict[str, str]:
    return {variable_name(name): as_text(value) for name, value in values.items()}


def decimal(number: float) -> str:
    """With a point, even before an exponent: YAML reads 2e-05 as text."""
    text = repr(float(number))
    return text if "." in text else text.replace("e", ".0e")


def literal(value: Value, language: str) -> str:
    if isinstance(value, str):
        return '"' + "".join(_escaped(char, language) for char in value) + '"'
    if isinstance(value, bool):
        return str(value) if language == "python" else as_text(value)
    if isinstance(value, float):
        return decimal(value)
    return f"{value}L" if language == "java" and _is_long(value) else repr(value)


def _escaped(char: str, language: str) -> str:
    if char in '"\\' or (char == "?" and language == "cpp"):  # two question marks can start a trigraph
        return "\\" + char
    if ord(char) < 32 or ord(char) == 127:
        return f"\\x{ord(char):02x}" if language == "rust" else f"\\{ord(char):03o}"
    if language == "java" and not char.isascii():  # javac reads source in the platform's encoding
        return json.dumps(char)[1:-1]
    return char


def _is_long(value: Value) -> bool:
    return isinstance(value, int) and abs(value) >= 2**31


def _declarations(values: Values, language: str, template: str, types: tuple[str, ...] = ("",) * 5) -> str:
    """`types` are those of a switch, an integer, a large integer, a float and a string."""

    def type_of(value: Value) -> str:
        return types[2 if _is_long(value) else {bool: 0, int: 1, float: 3, str: 4}[type(value)]]

    return "".join(
        template.format(type=type_of(value), name=constant_name(name), value=literal(value, language)) + "\n"
        for name, value in values.items()
    )


def _java(values: Values, schema: Schema) -> str:
    types = ("boolean", "int", "long", "double", "String")
    fields = _declarations(values, "java", "    static final {type} {name} = {value};", types)
    return f"final class Params {{\n{fields}}}\n"


def _cpp(values: Values, schema: Schema) -> str:
    taken = set(TAKEN_IN_CPP.read_text(encoding="ascii").split())
    for name in (name for name in values if constant_name(name) in taken):
        raise InputError(
            f"The knob {name} would be {constant_name(name)}, which C++'s standard headers already define. "
            "Rename the knob, or mark it in the source and use --into."
        )
    types = ("bool", "int", "long long", "double", "const char*")
    return _declarations(values, "cpp", "constexpr {type} {name} = {value};", types)


def _c_end(knob: Knob, value: float) -> float:
    """A twentieth of the range. It is added on a straight scale, so on a log scale it must stay below the value."""
    c_end = value * (1 - (knob.low / knob.high) ** (1 / 20)) if knob.log else knob.span / 20
    return c_end if knob.kind == "float" else max(LEAST_WHOLE_STEP, c_end)


def _json(values: Values, schema: Schema) -> str:
    def text(value: Value) -> str:
        return decimal(value) if isinstance(value, float) else json.dumps(value)

    return "{\n" + ",\n".join(f"  {json.dumps(name)}: {text(value)}" for name, value in values.items()) + "\n}\n"


def _step(knob: Knob, value: float) -> float:
    return knob.step or _c_end(knob.around(value), value)


def left_out(format: str, values: Values, schema: Schema) -> dict[str, str]:
    """The searched knobs that OpenBench or Fishtest could not play, each with the reason.

    One with a `step` may have come from their own list, and goes back as it came.
    """
    reasons = {}
    for knob in (knob for knob in schema if not knob.held and format in SPSA_FORMATS):
        if not knob.numeric:
            reasons[knob.name] = "it is no number"
        elif format == "spsa" and not knob.step and " " in knob.name:
            reasons[knob.name] = "OpenBench splits options at spaces"
        elif format == "fishtest" and not knob.step and _step(knob, float(values[knob.name])) < LEAST_WHOLE_STEP:
            reasons[knob.name] = "Fishtest rounds every value to a whole number"
    return reasons


def _spsa_rows(format: str, values: Values, schema: Schema) -> Iterator[list[str]]:
    """OpenBench's fields, with Stockfish's step sizes."""
    unfit = left_out(format, values, schema)
    knobs = [knob for knob in schema if not knob.held and knob.name not in unfit]
    if unfit and not knobs:
        name, reason = next(iter(unfit.items()))
        raise InputError(f"--format {format} can hold none of these knobs. For {name}: {reason}. Choose another.")
    for knob in knobs:
        cast = float if knob.kind == "float" else int
        value = float(values[knob.name])
        ranged = knob.around(value)
        numbers = (str(cast(each)) for each in (value, ranged.low, ranged.high))
        yield [knob.name, cast.__name__, *numbers, f"{_step(knob, value):g}", "0.002"]


FORMATS: dict[str, Callable[[Values, Schema], str]] = {
    "json": _json,
    "toml": lambda values, _: tomlkit.dumps(values),
    "env": lambda values, _: "".join(
        f"{variable_name(name)}={shlex.quote(as_text(value))}\n" for name, value in values.items()
    ),
    "sh": lambda values, _: "".join(
        f"export {variable_name(name)}={shlex.quote(as_text(value))}\n" for name, value in values.items()
    ),
    "cpp": _cpp,
    "rust": lambda values, _: _declarations(
        values, "rust", "pub const {name}: {type} = {value};", ("bool", "i32", "i64", "f64", "&str")
    ),
    "java": _java,
    "python": lambda values, _: _declarations(values, "python", "{name} = {value}"),
    "spsa": lambda values, schema: "\n".join(", ".join(row) for row in _spsa_rows("spsa", values, schema)),
    "fishtest": lambda values, schema: "\n".join(
        ",".join([name, *rest]) for name, _, *rest in _spsa_rows("fishtest", values, schema)
    ),
}
