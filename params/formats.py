"""A parameter set as text for other programs and languages."""

import json
import re
import shlex
from collections.abc import Callable

import tomli_w

from params.schema import Schema, Value, Values, as_text


def constant_name(knob: str) -> str:
    return re.sub(r"\W", "_", knob, flags=re.ASCII).upper()


def variable_name(knob: str) -> str:
    return f"TUNE_{constant_name(knob)}"


def literal(value: Value, language: str) -> str:
    if isinstance(value, str):
        return '"' + "".join(_escaped(char, language) for char in value) + '"'
    if isinstance(value, bool):
        return str(value) if language == "python" else as_text(value)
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


def _spsa(values: Values, schema: Schema) -> str:
    """OpenBench's form, with Stockfish's step sizes. It has no way to write a choice, so those are left out."""
    lines = []
    for knob in (knob for knob in schema if knob.kind != "choice"):
        cast = float if knob.kind == "float" else int
        c_end = knob.span / 20 if knob.kind == "float" else max(0.5, knob.span / 20)
        numbers = [cast(values[knob.name]), cast(knob.low), cast(knob.high), f"{c_end:g}", 0.002]
        lines.append(", ".join(map(str, [knob.name, cast.__name__, *numbers])) + "\n")
    return "".join(lines)


FORMATS: dict[str, Callable[[Values, Schema], str]] = {
    "json": lambda values, _: json.dumps(values, indent=2) + "\n",
    "toml": lambda values, _: tomli_w.dumps(values),
    "env": lambda values, _: "".join(
        f"{variable_name(name)}={shlex.quote(as_text(value))}\n" for name, value in values.items()
    ),
    "cpp": lambda values, _: _declarations(
        values, "cpp", "constexpr {type} {name} = {value};", ("bool", "int", "long long", "double", "const char*")
    ),
    "rust": lambda values, _: _declarations(
        values, "rust", "pub const {name}: {type} = {value};", ("bool", "i32", "i64", "f64", "&str")
    ),
    "java": _java,
    "python": lambda values, _: _declarations(values, "python", "{name} = {value}"),
    "spsa": _spsa,
}
