"""The options that an engine declares, and which of them are worth tuning."""

import math
import re
from dataclasses import dataclass, replace

from params.errors import InputError, shown
from params.marks.comments import KnobKeys, as_number
from params.schema import Knob, Value, as_text

DECLARATION = re.compile(r"option name (.+?) type (check|spin|combo|button|string)\b(.*)")
# About the machine, the interface or outside knowledge, and not about how the engine thinks.
HOUSEKEEPING = re.compile(
    r"^uci_|^(clear |pawn ?|eval ?)?hash( ?(size|mb))?$|threads|^cores?$|multi ?pv|book|syzygy|nalimov|gaviota"
    r"|tablebase|overhead|nodestime|debug|^(log ?level|verbos\w+)$|^soft ?nodes$",
    re.IGNORECASE,
)
# A number with such a name is a weight, as in LmrLog or NormalizeScale.
HOUSEKEEPING_SWITCHES = re.compile(
    r"ponder|numa|large ?pages|^log|log$|logging|verbose|^minimal$|pretty|^show|normalize|use ?nnue|chess960"
    r"|soft ?nodes",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Option:
    name: str
    kind: str
    default: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()

    def check(self, value: Value) -> None:
        text = as_text(value)
        if self.kind == "spin":
            fits = not isinstance(value, str | bool) and self.low <= value <= self.high and not value % 1
            wanted = f"a whole number from {self.low:.12g} to {self.high:.12g}"
        elif self.kind == "combo":
            fits = text.lower() in map(str.lower, self.choices)
            wanted = f"one of {', '.join(self.choices)}"
        elif self.kind == "string":
            fits = text.isprintable()
            wanted = "text on one line"
        else:
            fits = text in ("true", "false")
            wanted = "true or false"
        if not fits:
            raise InputError(f"the engine's {self.name} cannot be {shown(value)}. Keep it to {wanted}.")

    def fitted(self, knob: Knob) -> Knob:
        """The knob with the bounds that it lacks, and whole if the engine takes no fractions."""
        if knob.numeric and self.kind == "spin":
            low, high = (
                whole(own) if math.isfinite(own) else engines
                for own, engines, whole in ((knob.low, self.low, math.ceil), (knob.high, self.high, math.floor))
            )
            for number in filter(math.isfinite, (default := round(float(knob.default)), low, high)):
                self.check(number)
            low = max(low, 1) if knob.log else low
            return replace(knob, kind="int", default=default, low=low, high=high)
        if knob.numeric and self.kind != "string":
            raise InputError(f"the engine's {self.name} is no number. Give it a switch or choices, as tune init does.")
        if not knob.numeric:
            for value in knob.options:
                self.check(value)
        return knob

    def knob_keys(self) -> KnobKeys | None:
        is_switch = self.kind in ("check", "combo")
        if HOUSEKEEPING.search(self.name) or (is_switch and HOUSEKEEPING_SWITCHES.search(self.name)):
            return None
        if self.kind == "check":
            return KnobKeys(default=self.default.lower() == "true")
        if self.kind == "combo":
            usable = len(set(self.choices)) > 1 and self.default in self.choices
            return KnobKeys(default=self.default, choices=list(self.choices)) if usable else None
        if not math.isfinite(default := _number(self.default, math.nan)):
            return None
        if self.kind == "string":  # UCI has no fractions, so engines declare them as text
            return KnobKeys(default=float(default))
        if not self.low <= default <= self.high or self.low == self.high:
            return None
        bounded = math.isfinite(self.high - self.low)
        keys = KnobKeys(default=round(default))
        return keys | KnobKeys(min=round(self.low), max=round(self.high)) if bounded else keys


def _number(text: str, otherwise: float) -> float:
    try:
        return as_number(text)
    except (ValueError, OverflowError):
        return otherwise


def declared_option(line: str) -> Option | None:
    if not (found := DECLARATION.search(" ".join(line.split()))):
        return None
    name, kind, rest = found.groups()
    parts = re.split(r" (default)\b ?" if kind == "string" else r" (default|min|max|var)\b ?", rest)
    pairs = list(zip(parts[1::2], parts[2::2], strict=True))
    fields = dict(pairs)
    low = _number(fields.get("min", ""), -math.inf)
    high = _number(fields.get("max", ""), math.inf)
    return Option(name, kind, fields.get("default", ""), low, high, tuple(text for key, text in pairs if key == "var"))
