"""Knobs from the files that other tuners read: SPSA text, and files of weights."""

import ast
import csv
import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from params.constraints import parsed_expression
from params.errors import InputError, blaming, shown
from params.marks.comments import KnobKeys, as_number
from params.marks.literals import Mark
from params.schema import Value
from params.weights import Leaf, Tree, WeightsFile

SPSA_FIELD = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?|int|float")
PRIORS = ("uniform", "log-uniform")


@dataclass
class Imported:
    knobs: dict[str, KnobKeys] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def spsa_knobs(text: str, source: Path) -> Imported:
    """Fishtest's `name,start,min,max,c_end,r_end`, or OpenBench's, which has a type after the name."""
    found = Imported(notes=["Each c_end became a step, the search's first guess at a knob's scale. r_end is not used."])
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if not line.lstrip().startswith("#")]
    # A spreadsheet may have saved it, with another separator and with decimal commas.
    separator = next((each for each in "\t;" if any(line.count(each) >= 5 for _, line in lines)), ",")
    rows = [(number, line, _cells(line, separator)) for number, line in lines]
    has_knobs = any(len(cells) >= 6 for _, _, cells in rows)
    has_points = any(re.fullmatch(r"[-+]?\d*\.\d+", cell) for _, _, cells in rows for cell in cells[1:])
    for number, line, cells in (row for row in rows if row[2]):
        name, *fields = cells
        fields = [field.lower() if has_points else field.lower().replace(",", ".") for field in fields]
        if has_knobs and not found.knobs and not any(SPSA_FIELD.fullmatch(field) for field in fields):
            found.notes.append(f"Skipped line {number}, which is not a parameter: {shown(line)}")
            continue
        with blaming(f"{source}, line {number}"):
            if name in found.knobs:
                raise InputError(f"{shown(name)} appears twice. Remove one.")
            if has_points and any("," in field for field in fields):
                raise InputError(f"{shown(line)} has a comma in a number, in a file with decimal points. Remove it.")
            found.knobs[name] = _spsa_knob(fields, line)
    if not found.knobs:
        raise InputError(f"{source} has no line like: name, int, start, min, max, c_end, r_end. Is it the right file?")
    return found


def _cells(line: str, separator: str) -> list[str]:
    """Those that are not empty."""
    (cells,) = csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
    return list(filter(None, map(str.strip, cells)))


def _spsa_knob(fields: list[str], line: str) -> KnobKeys:
    kind = fields.pop(0) if fields[:1] in (["int"], ["float"]) else None
    try:
        start, low, high, c_end, _ = map(as_number, fields)
        if not math.isfinite(start + low + high + c_end):
            raise ValueError
    except (ValueError, OverflowError):
        raise InputError(
            f"cannot read {shown(line)} as SPSA text: name, int or float, start, min, max, c_end, r_end. "
            "(An arena's configuration needs cmd_play_game or cmd_play_match, and source a 'tune:' mark.)"
        ) from None
    whole = kind == "int" or (kind is None and isinstance(start + low + high, int) and not 0 < c_end < 0.5)
    start, low, high = (round(each) if whole else float(each) for each in (start, low, high))
    return (
        KnobKeys(default=start, min=low, max=high, step=c_end)
        if c_end > 0
        else KnobKeys(default=start, min=low, max=high)
    )


def weights_knobs(path: Path) -> Imported:
    file = WeightsFile(path)
    if isinstance(file.tree, dict) and isinstance(ranges := file.tree.get("parameter_ranges"), dict):
        with blaming(f"{path}: parameter_ranges"):
            knobs = {name: _ranged_knob(name, str(_plain(each))) for name, each in ranges.items()}
        return Imported(
            knobs, ["The file has no starting values, so each is the middle of its range. Put the engine's own in."]
        )
    if all(mark.literal.is_text for mark in file.marks):
        raise InputError(f"{path} has no number or switch to tune. Is it the right file?")
    found = Imported()
    # Many programs write 1.0 as 1.
    with_fractions = {_table_of(mark) for mark in file.marks if _has_fractions(mark)}
    for mark in file.marks:
        fractional = type(mark.value) is int and _table_of(mark) in with_fractions
        found.knobs[mark.name] = KnobKeys(default=float(mark.value) if fractional else mark.value) | mark.keys
    whole = [name for name, keys in found.knobs.items() if type(keys["default"]) is int]
    if whole and with_fractions:
        found.notes.append(
            f"These are whole numbers, unless you write their defaults with a point: {', '.join(whole)}."
        )
    return found


def _plain(tree: Tree) -> object:
    return tree.value if isinstance(tree, Leaf) else list(map(_plain, tree)) if isinstance(tree, list) else tree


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
    node = parsed_expression(text.strip())
    if not isinstance(node, ast.Call):
        return "", list(ast.literal_eval(node)), {}
    values = [ast.literal_eval(each) for each in node.args]
    keywords = {str(each.arg): ast.literal_eval(each.value) for each in node.keywords}
    kind = ast.unparse(node.func)
    return kind, list(keywords.get("categories") or values[0]) if kind == "Categorical" else values, keywords
