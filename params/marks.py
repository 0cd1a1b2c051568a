"""Knobs marked in a bot's source, such as `double greed = 0.5;  // tune: greed 0.01..20 log`."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from params.errors import InputError, shown, suggestion
from params.files import blaming, read_bytes
from params.formats import constant_name, literal
from params.schema import Value, Values

NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
STRING = r""""(?:[^"\\]|\\.)*"|(?<![\w&])'(?:[^'\\]|\\.)*'"""
COMMENT = re.compile(rf"{STRING}|(?P<opener>//+|/\*+|#(?!\s*define))\s*(?P<mark>tune\s*:)?")
DECLARATION = re.compile(
    r"#\s*define\s+(?P<macro>\w+)\s"
    r"|(?<!\w)(?P<name>[A-Za-z_]\w*)\s*(?::[^=:]+)?(?::?=|\{)"  # name = 1, NAME: i32 = 1, name := 1, name{1}
    r"|(?<!\w)(?P<field>[A-Za-z_]\w*)[\"']?\s*:"
)
LITERAL = re.compile(
    rf"(?P<text>{STRING})|\b(?P<switch>true|false|True|False)\b"
    r"|(?<![\w.])(?P<number>[-+]?(?:\d[\d_']*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)"
    r"(?P<suffix>_?[iuf](?:8|16|32|64|128|size)|[fFdDlLuU]{0,3})(?![\w.])"
)
OPTION = re.compile(
    rf"[\s,\[\]]*(?:(?P<low>{NUMBER})\s*(?:\.\.|[:,\s])\s*(?P<high>{NUMBER})|(?P<bound>min|max)\s*=\s*(?P<limit>{NUMBER})"
    r"|(?P<log>log)\b|choices\s*=\s*(?P<choices>\S+)|(?:name\s*=\s*)?(?P<name>[A-Za-z_][\w.-]*))[\s,\]]*"
)
LANGUAGES = {".py": "python", ".rs": "rust", ".java": "java"}
MAX_LINE = 2_000
EXAMPLE = "double greed = 0.5;  // tune: greed 0.01..20 log"


@dataclass(frozen=True)
class Mark:
    line: int  # from 1
    name: str
    literal: re.Match[str]
    options: dict[str, Any]  # as in tune.toml

    @property
    def value(self) -> Value:
        if text := self.literal["text"]:
            try:
                return json.loads(text)
            except ValueError:
                return text[1:-1]
        if switch := self.literal["switch"]:
            return switch.lower() == "true"
        digits = re.sub("[_']", "", self.literal["number"])
        return float(digits) if self.is_fractional else int(digits)

    @property
    def is_fractional(self) -> bool:
        return bool(re.search("[.eEfFdD]", self.literal["number"] + self.literal["suffix"].removesuffix("size")))


def as_number(text: str) -> int | float:
    return float(text) if re.search("[.eEn]", text) else int(text)


def _options(text: str) -> dict[str, Any]:
    text, _, help_text = text.split("*/")[0].partition(" -- ")
    options: dict[str, Any] = {"help": help_text.strip()} if help_text.strip() else {}
    position, text = 0, text.strip()
    while position < len(text):
        found = OPTION.match(text, position)
        if not found or (found["name"] and position):
            raise InputError(f"cannot read {shown(text[position:])} in the mark. Write it like: {EXAMPLE}")
        position = found.end()
        if found["low"]:
            options |= {"min": as_number(found["low"]), "max": as_number(found["high"])}
        elif found["bound"]:
            options[found["bound"]] = as_number(found["limit"])
        elif found["choices"]:
            options["choices"] = [
                as_number(each) if re.fullmatch(NUMBER, each) else each for each in found["choices"].split(",")
            ]
        else:
            options |= {"log": True} if found["log"] else {"name": found["name"]}
    return options


def _mark_on(line: str, number: int) -> Mark | None:
    if not re.search(r"tune\s*:", line):
        return None
    if len(line) > MAX_LINE:
        raise InputError(f"a line with 'tune:' may have at most {MAX_LINE} characters. Break it up.")
    comments = [found for found in COMMENT.finditer(line) if found["opener"]]
    mark = next((found for found in comments if found["mark"]), None)
    if not mark or (comments[0] is not mark and not line[: comments[0].start()].strip("\ufeff \t")):
        return None  # inside a string, or on a line that is commented out
    options, code_end = _options(line[mark.end() :]), comments[0].start()
    declaration = DECLARATION.search(line, 0, code_end)
    literals = list(LITERAL.finditer(line, declaration.end() if declaration else 0, code_end))
    if len(literals) != 1:
        raise InputError(f"a marked line needs exactly one decimal, true/false or string literal, as in: {EXAMPLE}")
    name = options.pop("name", None) or (declaration and declaration[declaration.lastgroup or 0].lower())
    if not name:
        raise InputError(f"cannot tell which knob this is. Name it in the mark, as in: {EXAMPLE}")
    return Mark(number, name, literals[0], options)


class MarkedSource:
    """Keeps the file's encoding, byte-order mark and line ends, and bytes that are not valid text."""

    def __init__(self, path: Path) -> None:
        data = read_bytes(path)
        self.path, self._encoding = path, json.detect_encoding(data).removesuffix("-sig")
        if self._encoding in ("utf-16", "utf-32"):  # those codecs would write this machine's byte order
            self._encoding += "-le" if data[0] == 0xFF else "-be"
        self._errors = "surrogateescape" if self._encoding == "utf-8" else "surrogatepass"
        try:
            self._lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", data.decode(self._encoding, self._errors))
        except UnicodeDecodeError:
            raise InputError(f"{path} starts like {self._encoding.upper()} but is not. Save it as UTF-8.") from None
        self.marks = []
        for number, line in enumerate(self._lines, 1):
            with blaming(f"{path}, line {number}"):
                if mark := _mark_on(line, number):
                    self.marks.append(mark)
        if not self.marks:
            raise InputError(f"{path} has no marked line. Mark each knob like: {EXAMPLE}")

    def rewritten(self, values: Values) -> tuple[bytes, list[tuple[int, str, str]]]:
        """The new file, and each changed line's number and text before and after."""
        by_constant = {constant_name(name): value for name, value in values.items()}
        lines, changes = list(self._lines), []
        for mark in self.marks:
            with blaming(f"{self.path}, line {mark.line}"):
                if constant_name(mark.name) not in by_constant:
                    raise InputError(f"the study has no knob {shown(mark.name)}. {suggestion(mark.name, values)}")
                value = by_constant[constant_name(mark.name)]
                if value != mark.value:
                    before = lines[mark.line - 1]
                    after = before[: mark.literal.start()] + self._written(mark, value) + before[mark.literal.end() :]
                    lines[mark.line - 1] = after
                    changes.append((mark.line, before.strip(), after.strip()))
        return "".join(lines).encode(self._encoding, self._errors), changes

    def _written(self, mark: Mark, value: Value) -> str:
        old = mark.literal
        if old["text"] and isinstance(value, str):
            if old["text"].startswith("'") and value.isalnum():
                return f"'{value}'"
            return literal(value, LANGUAGES.get(self.path.suffix, "cpp"))
        if old["switch"] and value in (0, 1):
            return str(bool(value)) if old["switch"].istitle() else str(bool(value)).lower()
        if old["number"] and not isinstance(value, str):
            if mark.is_fractional or value == int(value):
                return repr(float(value) if mark.is_fractional else int(value)) + old["suffix"]
            if self.path.suffix == ".py" or re.search(r"\b(double|f32|f64)\b", old.string[: old.start()]):
                return repr(value)
        raise InputError(
            f"{mark.name} is {shown(value)}, which does not fit {old[0]}. Give the line a literal of that type."
        )
