"""Linear constraints between knobs, as people write them: `a + 2 * b <= 1`, `low < high`, `a <= b <= c`."""

import ast
import itertools
import math
import re
import threading
from collections.abc import Container, Mapping
from dataclasses import dataclass

from params.errors import InputError, shown

CONSTANT = ""  # the name of the term that has no knob
ROUNDING = 1e-12  # of the terms' sizes, so that 0.1 + 0.2 <= 0.3 holds
MAX_LENGTH = 500
Terms = dict[str, float]  # by knob: its factor
# Python 3.11 raises SystemError if two threads are in `ast.parse` at once.
PARSING = threading.RLock()


def parsed_expression(text: str) -> ast.expr:
    with PARSING:
        return ast.parse(text, mode="eval").body


@dataclass(frozen=True)
class Constraint:
    """The sum of its terms is at most 0, or if it is strict, below 0."""

    text: str
    terms: Terms
    strict: bool

    @property
    def names(self) -> list[str]:
        return [name for name in self.terms if name != CONSTANT]

    def _products(self, values: Mapping[str, float | str]) -> list[float]:
        return [factor * (1.0 if name == CONSTANT else float(values[name])) for name, factor in self.terms.items()]

    def holds(self, values: Mapping[str, float | str]) -> bool:
        products = self._products(values)
        rounding = ROUNDING * max(map(abs, products))
        return math.fsum(products) < -rounding if self.strict else math.fsum(products) <= rounding

    def limit_of(self, name: str, values: Mapping[str, float | str]) -> float:
        """The value of one knob at which it just holds, with the others as they are."""
        products = self._products({**values, name: 0.0})
        # Only a plain `a <= b` is sure to hold in the bot's own arithmetic with nothing to spare.
        is_plain = not self.strict and sorted(self.terms.values()) == [-1, 1]
        spare = 0.0 if is_plain else 1e-6 * (max(map(abs, products)) or 1.0)
        return -(math.fsum(products) + spare) / self.terms[name]


def _scaled(terms: Terms, factor: float) -> Terms:
    return {name: factor * own for name, own in terms.items()}


def _added(first: Terms, second: Terms) -> Terms:
    return {name: first.get(name, 0.0) + second.get(name, 0.0) for name in first | second}


def _terms(node: ast.expr) -> Terms:
    match node:
        case ast.Constant(value=int() | float() as value):
            return {CONSTANT: float(value)}
        case ast.Name() | ast.Attribute():
            return {ast.unparse(node): 1.0}
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _scaled(_terms(operand), -1)
        case ast.BinOp(left=left, op=operator, right=right):
            first, second = _terms(left), _terms(right)
            if isinstance(operator, ast.Add | ast.Sub):
                return _added(first, _scaled(second, 1 if isinstance(operator, ast.Add) else -1))
            if isinstance(operator, ast.Mult) and first.keys() == {CONSTANT}:
                return _scaled(second, first[CONSTANT])
            if isinstance(operator, ast.Mult | ast.Div) and second.keys() == {CONSTANT}:
                return _scaled(first, second[CONSTANT] ** (1 if isinstance(operator, ast.Mult) else -1))
    raise SyntaxError


def read_constraint(text: str, knob_names: Container[str]) -> list[Constraint]:
    """One for each comparison in it."""
    unreadable = InputError(
        f"constraints: cannot read {shown(text)}. Compare sums of knobs and numbers with < or <=, "
        f'as in "first <= last" or "a + 2 * b < 1", in at most {MAX_LENGTH} characters.'
    )
    pieces = [piece.strip() for piece in re.split("([<>]=?)", text)]
    if len(pieces) < 3 or len(text) > MAX_LENGTH:
        raise unreadable
    try:
        sides = [{side: 1.0} if side in knob_names else _terms(parsed_expression(side)) for side in pieces[::2]]
    except (SyntaxError, ValueError, ArithmeticError):
        raise unreadable from None
    found = []
    for (left, right), sign in zip(itertools.pairwise(sides), pieces[1::2], strict=True):
        difference = _scaled(_added(left, _scaled(right, -1)), 1 if sign.startswith("<") else -1)
        terms = {name: factor for name, factor in difference.items() if factor}
        if not terms.keys() - {CONSTANT} or not all(map(math.isfinite, terms.values())):
            raise unreadable
        found.append(Constraint(text, terms, strict=not sign.endswith("=")))
    return found
