"""Knobs from the files that other tuners read: SPSA text, and JSON configurations."""

import ast
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tree_sitter import Node

from params.errors import InputError, blaming, shown
from params.files import read_flat
from params.marks.comments import KnobKeys, as_number
from params.marks.literals import Literal, Mark
from params.marks.source import SourceFile
from params.marks.syntax import parsed, text_of
from params.schema import Value

RANGE_KEYS = {"min": "min", "min_value": "min", "max": "max", "max_value": "max", "step": "step"}
PRIORS = ("uniform", "log-uniform")


@dataclass
class Imported:
    knobs: dict[str, KnobKeys] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def spsa_knobs(text: str, source: Path) -> Imported:
    """Fishtest's `name,start,min,max,c_end,r_end`, or OpenBench's, which has a type after the name."""
    found = Imported(notes=["Each c_end became a step, the search's first guess at a knob's scale. r_end is not used."])
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if not line.lstrip().startswith("#")]
    has_knobs = any(len(re.split("[,;\t]", line)) >= 6 for _, line in lines)
    for number, line in lines:
        cells = [cell.strip().strip('"') for cell in re.split("[,;\t]", line)]  # as a spreadsheet may save it
        if not any(cells):
            continue
        name, *fields = filter(None, cells)
        if (
            has_knobs
            and not found.knobs
            and not any(re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?|int|float", each) for each in fields)
        ):
            found.notes.append(f"Skipped line {number}, which is not a parameter: {shown(line)}")
            continue
        with blaming(f"{source}, line {number}"):
            if name in found.knobs:
                raise InputError(f"{shown(name)} appears twice. Remove one.")
            found.knobs[name] = _spsa_knob(fields, line)
    return found


def _spsa_knob(fields: list[str], line: str) -> KnobKeys:
    kind = fields.pop(0) if fields[:1] in (["int"], ["float"]) else None
    try:
        start, low, high, c_end, _ = map(as_number, fields)
        if not math.isfinite(start + low + high + c_end):
            raise ValueError
    except (ValueError, OverflowError):
        raise InputError(
            f"cannot read {shown(line)} as SPSA text: name, start, min, max, c_end, r_end. "
            "(An arena's configuration needs cmd_play_game or cmd_play_match, and source a 'tune:' mark.)"
        ) from None
    whole = kind == "int" or (kind is None and isinstance(start + low + high, int) and not 0 < c_end < 0.5)
    start, low, high = (round(each) if whole else float(each) for each in (start, low, high))
    return (
        KnobKeys(default=start, min=low, max=high, step=c_end)
        if c_end > 0
        else KnobKeys(default=start, min=low, max=high)
    )


class JsonConfig(SourceFile):
    """Every number and switch is a mark, named by its path. So is weather-factory's table with a `value`."""

    def __init__(self, path: Path) -> None:
        self.document = read_flat(path)
        super().__init__(path)
        # JSON is an expression of JavaScript, whose grammar tells where each value stands.
        code = b"(" + self.code.replace(b"\xef\xbb\xbf", b"   ", 1).rstrip(b"\x1a") + b")"
        self.marks = list(
            self._marks(parsed(code, "javascript").named_children[0].named_children[0].named_children[0], "", {})
        )

    def _marks(self, node: Node, name: str, keys: KnobKeys) -> Iterator[Mark]:
        if node.type == "array":
            for place, each in enumerate(node.named_children):
                yield from self._marks(each, f"{name}[{place}]", {})
        elif node.type == "object":
            entries = {
                self._literal(pair.named_children[0]).value: pair.named_children[1] for pair in node.named_children
            }
            limits = {
                RANGE_KEYS[key]: self._literal(each).value
                for key, each in entries.items()
                if key in RANGE_KEYS and each.type in ("number", "unary_expression")
            }
            if name and limits and (own := entries.get("value") or entries.get("default")):
                yield from self._marks(own, name, limits)  # type: ignore[arg-type]
                return
            for key, each in entries.items():
                yield from self._marks(each, f"{name}.{str(key).strip()}".removeprefix("."), {})
        elif node.type in ("number", "unary_expression", "true", "false", "string"):
            yield Mark(node.start_point[0] + 1, name, self._literal(node), keys)

    @staticmethod
    def _literal(node: Node) -> Literal:
        return Literal(node.start_byte - 1, node.end_byte - 1, text_of(node), "json")

    def imported(self) -> Imported:
        if isinstance(ranges := self.document.get("parameter_ranges"), dict):
            with blaming(f"{self.path}: parameter_ranges"):
                knobs = {name: _ranged_knob(name, str(text)) for name, text in ranges.items()}
            return Imported(
                knobs, ["The file has no starting values, so each is the middle of its range. Put the engine's own in."]
            )
        found = Imported()
        # JSON has one kind of number, and many programs write 1.0 as 1.
        with_fractions = {_table_of(mark) for mark in self.marks if _has_fractions(mark)}
        for mark in self.marks:
            fractional = type(mark.value) is int and _table_of(mark) in with_fractions
            found.knobs[mark.name] = KnobKeys(default=float(mark.value) if fractional else mark.value) | mark.keys
        whole = [name for name, keys in found.knobs.items() if type(keys["default"]) is int]
        if whole and with_fractions:
            found.notes.append(
                f"These are whole numbers, unless you write their defaults with a point: {', '.join(whole)}."
            )
        return found


def _table_of(mark: Mark) -> str:
    """The name that all the entries of a list, or of a list of lists, share."""
    return re.sub(r"\[\d+\]", "", mark.name)


def _has_fractions(mark: Mark) -> bool:
    step = mark.keys.get("step", 1)
    return step < 0.5 or any(
        isinstance(each, float) for each in (mark.value, mark.keys.get("min"), mark.keys.get("max"))
    )


def _ranged_knob(name: str, text: str) -> KnobKeys:
    """As chess-tuning-tools writes it: `Integer(20, 200)`, `Real(0.5, 4.0, prior="log-uniform")` or `(1, 9)`.

    As in scikit-optimize, three or more values are choices.
    """
    try:
        kind, values, keywords = _dimension(text)
        if not kind and len(values) == 3 and values[2] in PRIORS:
            keywords["prior"] = values.pop()
        if kind == "Categorical" or (not kind and (len(values) > 2 or any(isinstance(each, str) for each in values))):
            return KnobKeys(default=values[len(values) // 2], choices=values)
        if kind not in ("", "Integer", "Real"):
            raise ValueError(kind)
        keywords |= zip(("low", "high", "prior"), values, strict=False)
        low, high = (as_number(str(keywords[end])) for end in ("low", "high"))
        log = keywords.get("prior") == "log-uniform"
        middle = math.sqrt(low * high) if log else (low + high) / 2
    except (SyntaxError, ValueError, TypeError, LookupError):
        raise InputError(f"{name} cannot be {shown(text)}. Write it like Integer(20, 200) or Real(0.5, 4.0).") from None
    if kind == "Integer" or (not kind and isinstance(low + high, int)):
        keys = KnobKeys(default=round(middle), min=low, max=high)
    else:
        keys = KnobKeys(default=middle, min=float(low), max=float(high))
    return keys | KnobKeys(log=True) if log else keys


def _dimension(text: str) -> tuple[str, list[Value], dict[str, Value]]:
    """The name that is called, if any, with its values and keywords."""
    node = ast.parse(text.strip(), mode="eval").body
    if not isinstance(node, ast.Call):
        return "", list(ast.literal_eval(node)), {}
    values = [ast.literal_eval(each) for each in node.args]
    keywords = {str(each.arg): ast.literal_eval(each.value) for each in node.keywords}
    kind = ast.unparse(node.func)
    return kind, list(keywords.get("categories") or values[0]) if kind == "Categorical" else values, keywords
