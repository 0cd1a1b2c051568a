"""A parameter set as text for other programs and languages."""

import json
import re
import shlex
from collections.abc import Callable, Iterator

import tomlkit

from params.errors import InputError
from params.schema import Knob, Schema, Value, Values, as_text

# Names in capitals that the standard headers of C and C++ take for themselves.
TAKEN_IN_CPP = re.compile(
    r"EOF|WEOF|NULL|FILE|DIR|BUFSIZ|NAN|INFINITY|HUGE|HUGE_VAL[FL]?|DOMAIN|I|NZERO|NFDBITS|BYTE_ORDER|(BIG|LITTLE)_ENDIAN"
    r"|M_(E|PI|PI_[24]|[12]_PI|2_SQRTPI|SQRT2|SQRT1_2|LN2|LN10|LOG2E|LOG10E)|CLOCKS_PER_SEC|TIME_UTC|MAXFLOAT|PIPE_BUF"
    r"|(RAND|[SU]?CHAR|U?SHRT|U?INT\w*|U?L?LONG|S?SIZE|PTRDIFF|WCHAR|WINT|FOPEN|FILENAME|TMP|PATH|NAME|LINE|MB_CUR|MB_LEN|IOV)"
    r"_(MAX|MIN|BIT|WIDTH)|(FLT|L?DBL|FE|FP|LC|SEEK|EXIT|SIG|CLOCK|ATOMIC)_[A-Z0-9_]+|MAX_(INPUT|CANON)|[RWXF]_OK"
    r"|SIG(ABRT|FPE|ILL|INT|SEGV|TERM|KILL|HUP|QUIT|STOP|ALRM|BUS|PIPE|TRAP|SYS|IO)"
    r"|E(DOM|RANGE|ILSEQ|PERM|NOENT|INTR|IO|AGAIN|NOMEM|ACCES|FAULT|BUSY|EXIST|INVAL|PIPE|LOOP|TIME|CHILD|ADV|OVERFLOW)"
)


def constant_name(knob: str) -> str:
    return re.sub(r"^(?=\d)|\W", "_", knob, flags=re.ASCII).upper()


def variable_name(knob: str) -> str:
    return f"TUNE_{constant_name(knob)}"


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
    for name in (name for name in values if TAKEN_IN_CPP.fullmatch(constant_name(name))):
        raise InputError(
            f"The knob {name} would be {constant_name(name)}, which C++'s standard headers already define. "
            "Rename the knob, or mark it in the source and use --into."
        )
    types = ("bool", "int", "long long", "double", "const char*")
    return _declarations(values, "cpp", "constexpr {type} {name} = {value};", types)


def _c_end(knob: Knob, value: float) -> float:
    """A twentieth of the range. It is added on a straight scale, so on a log scale it must stay below the value."""
    c_end = value * (1 - (knob.low / knob.high) ** (1 / 20)) if knob.log else knob.span / 20
    return c_end if knob.kind == "float" else max(0.5, c_end)


def _json(values: Values, schema: Schema) -> str:
    def text(value: Value) -> str:
        return decimal(value) if isinstance(value, float) else json.dumps(value)

    return "{\n" + ",\n".join(f"  {json.dumps(name)}: {text(value)}" for name, value in values.items()) + "\n}\n"


def _spsa_rows(values: Values, schema: Schema) -> Iterator[list[str]]:
    """OpenBench's fields, with Stockfish's step sizes. Neither it nor Fishtest takes a choice."""
    for knob in (knob for knob in schema if knob.kind != "choice" and not knob.held):
        cast = float if knob.kind == "float" else int
        value = values[knob.name]
        ranged = knob.around(float(value))
        c_end = knob.step or _c_end(ranged, float(value))
        yield [
            knob.name,
            cast.__name__,
            *(str(cast(each)) for each in (value, ranged.low, ranged.high)),
            f"{c_end:g}",
            "0.002",
        ]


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
    "spsa": lambda values, schema: "\n".join(", ".join(row) for row in _spsa_rows(values, schema)),
    "fishtest": lambda values, schema: "\n".join(
        ",".join([name, *rest]) for name, _, *rest in _spsa_rows(values, schema)
    ),
}
