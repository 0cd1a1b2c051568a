"""A literal in source code: what it means, and how another value is written in its place."""

import json
import re
from dataclasses import dataclass

from params.errors import InputError, shown
from params.formats import decimal, literal
from params.marks.comments import KnobKeys
from params.schema import Value

NUMERAL = re.compile(
    r"(?P<digits>0[xX][\da-fA-F_']+|0[bB][01_']+|0[oO][0-7_]+|(?:\d[\d_']*(?:\.[\d_']*)?|\.\d[\d_']*)(?:[eE][-+]?\d[\d_]*)?)"
    r"(?P<suffix>[iuf](?:8|16|32|64|128|size)|[fFdDmMlLuUzZn]{0,3})"
)
FLOAT_TYPES = re.compile(r"\b(float|double|decimal|f32|f64|float32|float64|Float|Double|Single)\b")
INT_TYPES = re.compile(
    r"\b(u?int(\d+(_t)?)?|[iu](8|16|32|64|128|size)|u?long|u?short|unsigned|size_t|s?byte|char|Integer|Long)\b"
)
UNSIGNED = re.compile(r"\b(unsigned|size_t|u(int\w*|long|short|size|\d+))\b")
NARROW = {8: r"int8|\b[iu]8\b|char|byte", 16: r"int16|\b[iu]16\b|short"}
OCTAL_LANGUAGES = ("c", "cpp", "java", "go", "javascript")


@dataclass(frozen=True)
class Literal:
    start: int  # in the file's text as UTF-8
    stop: int
    text: str  # with its sign
    language: str
    declared: str = ""  # the type of what it is the value of, if that is known

    @property
    def is_text(self) -> bool:
        return self.text[0] in "\"'"

    @property
    def is_switch(self) -> bool:
        return self.text.lower() in ("true", "false")

    @property
    def is_number(self) -> bool:
        return not self.is_text and not self.is_switch

    @property
    def _numeral(self) -> re.Match[str]:
        if not (found := NUMERAL.fullmatch(self.text.lstrip("+- \t\r\n"))):
            raise InputError(f"cannot read {shown(self.text)} as a number. Write it in plain decimals.")
        return found

    @property
    def suffix(self) -> str:
        return ("_" if self._numeral["digits"].endswith("_") else "") + self._numeral["suffix"]

    @property
    def looks_fractional(self) -> bool:
        digits, suffix = self._numeral.groups()
        return not digits.lower().startswith("0x") and bool(
            re.search("[.eEfFdDmM]", digits + suffix.removesuffix("size"))
        )

    @property
    def is_fractional(self) -> bool:
        if FLOAT_TYPES.search(self.declared):
            return True
        return self.looks_fractional and not (INT_TYPES.search(self.declared) and self._number % 1 == 0)

    @property
    def _number(self) -> float:
        digits = re.sub("[_']", "", self._numeral["digits"])
        sign = -1 if self.text[0] == "-" else 1
        if self.looks_fractional:
            return sign * float(digits)
        if digits[1:2].isalpha():  # a prefix gives the base
            return sign * int(digits, 0)
        is_octal = re.fullmatch("0[0-7]+", digits) and self.language in OCTAL_LANGUAGES
        return sign * int(digits, 8 if is_octal else 10)

    @property
    def value(self) -> Value:
        if self.is_text:
            try:
                return json.loads(self.text)
            except ValueError:
                return self.text[1:-1]
        if self.is_switch:
            return self.text.lower() == "true"
        return float(self._number) if self.is_fractional else int(self._number)

    def type_limits(self) -> KnobKeys:
        """What its integer type can hold, if a search could pass that."""
        if type(self.value) is not int:
            return {}
        kind = f"{self.declared} {self._numeral['suffix'].lower().replace('ul', 'ulong')}"
        unsigned = bool(
            UNSIGNED.search(kind) or kind.endswith(" u") or (re.search(r"\bbyte", kind) and self.language != "java")
        )
        bits = next((bits for bits, pattern in NARROW.items() if re.search(pattern, kind)), None)
        if not bits:
            return {"min": 0} if unsigned else {}
        return {"min": 0, "max": 2**bits - 1} if unsigned else {"min": -(2 ** (bits - 1)), "max": 2 ** (bits - 1) - 1}

    def written(self, value: Value) -> str:
        if self.is_text and isinstance(value, str):
            return f"'{value}'" if self.text[0] == "'" and value.isalnum() else literal(value, self.language)
        if self.is_switch and value in (0, 1):
            return str(bool(value)) if self.text.istitle() else str(bool(value)).lower()
        if not (self.is_text or self.is_switch or isinstance(value, str)):
            if self.is_fractional:
                return decimal(value) + (self.suffix if self.looks_fractional else self._float_suffix())
            if value == int(value):
                return repr(int(value)) + ("" if self.looks_fractional else self.suffix)
            if self.language in ("python", "javascript", "json"):
                return decimal(value)
        raise InputError(f"{shown(value)} does not fit {self.text}. Give the line a literal of that type.")

    def _float_suffix(self) -> str:
        if self.language not in ("java", "c_sharp"):
            return ""
        return "f" if re.search(r"\b(float|Single)\b", self.declared) else "m" if "decimal" in self.declared else ""


@dataclass(frozen=True)
class Mark:
    line: int  # from 1
    name: str
    literal: Literal
    keys: KnobKeys  # those that the comment gives
    scope: str | None = None  # of a name that the comment did not give: the struct or function that it is in
    owner: str = ""  # the variable whose field it is

    @property
    def value(self) -> Value:
        return self.literal.value

    @property
    def is_named(self) -> bool:
        """By its comment. Only such marks can be one knob."""
        return self.scope is None
