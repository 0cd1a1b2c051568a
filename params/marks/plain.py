"""Marks in a language that has no grammar here, or on a line that its grammar fails on."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress

from params.errors import InputError, blaming
from params.marks.comments import CLOCK, EXAMPLE, limits_among, picked, read_mark, words_in
from params.marks.literals import Literal, Mark

STRING = r""""(?:[^"\\]|\\.)*"|(?<![\w&])'(?:[^'\\]|\\.)*'"""
# These open a comment in some languages and are operators in others, so they count only just before a mark.
COMMENT = re.compile(rf"(?i){STRING}|(?P<opener>//+|/\*+|#(?!\s*define)|(?:--+|;+|%+|\(\*)(?=\s*tune\b))")
DECLARATION = re.compile(
    r"#\s*define\s+(?P<macro>\w+)\s"
    r"|(?<!\w)(?P<name>[A-Za-z_]\w*)\s*(?::[^=:]+)?(?::?=|\{)"  # name = 1, NAME: i32 = 1, name := 1, name{1}
    r"|^\s*[A-Z]\w*\(\s*(?P<row>[A-Za-z_]\w*)\s*,"  # X(name, 1), in a macro that is a table
    r"|(?<!\w)(?P<field>[A-Za-z_]\w*)[\"']?\s*:"
)
LITERAL = re.compile(
    rf"{STRING}|\b(?:true|false|True|False)\b"
    r"|(?:(?<=[=:(,{\[])\s*-\s+|(?<![\w.)\]])[-+]|(?<![\w.]))(?:0[xX][\da-fA-F]+|(?:\d[\d_']*(?:\.[\d_]*)?|\.\d+)(?:[eE][-+]?\d[\d_]*)?)"
    r"(?:[iuf](?:8|16|32|64|128|size)|[fFdDlLuU]{0,3})(?![\w.])"
)
NO_BREAK_SPACE = "\u00a0".encode()
MAX_LINE = 2_000


def _mark_on(line: str, number: int, offset: int) -> Mark | None:
    if "tune" not in line.lower():
        return None
    if len(line) > MAX_LINE:
        raise InputError(f"a line with 'tune' may have at most {MAX_LINE} characters. Break it up.")
    code_end = next((found.start() for found in COMMENT.finditer(line) if found["opener"]), len(line))
    is_alone = not line[:code_end].strip("\xef\xbb\xbf \t")
    words = words_in(line[code_end:].encode("latin-1").decode(errors="replace"), is_alone)
    if words is None:
        return None
    comment = read_mark(words)
    name, keys = comment.name, comment.keys
    declaration = DECLARATION.search(line, 0, code_end)
    literals = list(LITERAL.finditer(line, declaration.end() if declaration else 0, code_end))
    literals = (limits_among if name == CLOCK else picked)(literals, comment.at)
    if len(literals) != 1:
        raise InputError(f"a marked line needs one number, true/false or string, or at=N to pick one, as in: {EXAMPLE}")
    name = name or (declaration[declaration.lastgroup or 0].lower() if declaration else None)
    if not name:
        raise InputError(f"cannot tell which knob this is. Name it in the mark, as in: {EXAMPLE}")
    text = literals[0][0].lstrip()
    stop = offset + literals[0].end()
    declared = re.search(r"\b([dD]ouble|f32|f64)\b", line[: literals[0].start()])
    found = Literal(
        stop - len(text), stop, text.encode("latin-1").decode(errors="replace"), "", declared[0] if declared else ""
    )
    return Mark(number, name, found, keys, None if comment.name else "")


def plain_marks(code: bytes, path: object, only: Container[int] | None = None) -> Iterator[Mark]:
    """Of the lines in `only`, just those that it understands."""
    offset = 0
    for number, line in enumerate(code.splitlines(keepends=True), 1):
        mark = None
        text = line.replace(NO_BREAK_SPACE, b"  ").decode("latin-1").rstrip("\r\n \t")  # a character a byte
        if only is None:
            with blaming(f"{path}, line {number}"):
                mark = _mark_on(text, number, offset)
        elif number in only:
            with suppress(InputError):
                mark = _mark_on(text, number, offset)
        offset += len(line)
        if mark:
            yield mark
