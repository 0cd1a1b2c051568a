"""Which literals each mark means, and what they are called: by a language's grammar, or else by the line alone."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from params.errors import InputError, blaming
from params.marks.comments import CLOCK, EXAMPLE, KnobKeys, limits_among, picked, read_mark, words_in
from params.marks.literals import Literal, Mark
from params.marks.syntax import Candidate, Span, Syntax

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
SUGGESTIONS = 40
KEYWORDS = {"if", "elif", "else", "while", "for", "in", "and", "or", "not", "return", "self", "this", "std", "Math"}
NOT_WEIGHTS = re.compile(
    r"(?i)^([ijknxy]|(max|min)_?[a-z]|inf\w*|eps\w*|mod|pi|rows|cols|seed|d[xy])$|(^|grid_?|field_?|board_?)(width|height)$|size|mask|count$"
)
NOT_WEIGHING = re.compile(rb"(?i)seed|rand|rng|hash|xor|splitmix|zobrist|<<|>>|\^|%|\bfor\b|0x")  # on the line
LARGEST_WEIGHT = 1_000_000
# The grammar ends a macro at its first comment, so it misreads all the rows of such a table.
MACRO_ROW = re.compile(rb"\\[ \t]*\r?\n[ \t]*[A-Z]\w*\([ \t]*[A-Za-z_]\w*[ \t]*,")
TIME_WORDS = re.compile(
    r"(?i)time|clock|elapsed|deadline|duration|budget|milli|micro|nano|chrono|second|(\b|_|\d)(ms|us|ns|secs?|tl)(\b|_)"
)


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


class Finder:
    def __init__(self, code: bytes, language: str, path: object) -> None:
        self._code = code
        self._path = path
        self._syntax = Syntax(code, language)
        self._starts = [0, *(found.end() for found in re.finditer(rb"\r\n?|\n", code))]
        self._tables: defaultdict[int, list[Span]] = defaultdict(list)  # of several lines, by the first and the last
        for span in self._syntax.bindings():
            first, last = map(self._line, span)
            if first < last:
                for line in (first, last):
                    self._tables[line].append(span)
        self._kin: dict[Span, Counter[str | None]] = {}  # by binding: its numbers of each name

    def _line(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def _comments(self) -> Iterator[tuple[int, str, bool]]:
        """Each mark's place, its words, and whether it has its line to itself."""
        for offset, comment in sorted(self._syntax.comments):
            alone = not self._code[self._starts[self._line(offset) - 1] : offset].strip(b"\xef\xbb\xbf \t")
            with blaming(f"{self._path}, line {self._line(offset)}"):
                words = words_in(comment.splitlines()[0], alone)
            if words is not None:
                yield offset, words, alone

    def marks(self) -> list[Mark]:
        garbled = {line for span in self._syntax.errors for line in range(self._line(span[0]), self._line(span[1]) + 1)}
        garbled |= {self._line(row.end()) for row in MACRO_ROW.finditer(self._code)}
        plain = {mark.line: mark for mark in plain_marks(self._code, self._path, garbled)} if garbled else {}
        found = {
            mark.literal.start: replace(mark, literal=replace(mark.literal, language=self._syntax.language))
            for mark in plain.values()
        }
        opened: tuple[int, str] | None = None
        previous = 0
        for offset, words, alone in self._comments():
            with blaming(f"{self._path}, line {self._line(offset)}"):
                if alone and re.match(r"(?i)begin\b", words) and not opened:
                    opened = offset, words[len("begin") :]
                    read_mark(opened[1])
                elif alone and words.lower() == "end" and opened:
                    for mark in self._in_block(*opened, offset):
                        found.setdefault(mark.literal.start, mark)
                    opened = None
                elif alone:
                    raise InputError(
                        "this mark has no literal on its line. Put it after the value, or put 'tune: begin' and "
                        f"'tune: end' round a block, one pair at a time. For example: {EXAMPLE}"
                    )
                elif self._line(offset) not in plain:
                    found |= {mark.literal.start: mark for mark in self._on_line(offset, words, previous)}
            previous = offset
        if opened:
            raise InputError(
                f"{self._path}, line {self._line(opened[0])}: this block has no end. Add a line with 'tune: end'."
            )
        return [found[start] for start in sorted(found)]

    def _in_block(self, start: int, words: str, stop: int) -> list[Mark]:
        comment = read_mark(words)
        prefix = comment.name
        chosen = [each for each in self._syntax.between(start, stop) if _is_tunable(each)]
        if not chosen:
            raise InputError("the block that ends here has no number in it. Put it round the weights.")
        self._check_understood(chosen)
        marks = self._named(picked(chosen, comment.at), None, comment.keys, "knob")
        return [replace(mark, name=f"{prefix}_{mark.name}") for mark in marks] if prefix else marks

    def _on_line(self, offset: int, words: str, previous: int) -> list[Mark]:
        comment = read_mark(words)
        line = self._line(offset)
        start = self._starts[line - 1]
        here = self._syntax.between(max(start, previous), offset)
        free = [each for each in here if not each.is_fixed]
        if comment.name == CLOCK:
            numbers = [each.literal for each in free or here if each.literal.is_number]
            return [Mark(line, CLOCK, limit, {}) for limit in limits_among(numbers, comment.at)]
        chosen = [each for each in free if _is_tunable(each)] or free[-1:]
        # A mark on the first or last line of a table means all of it.
        tables = [
            each
            for span in sorted(set(self._tables[line]))
            for each in self._syntax.between(*span)
            if each.binding == span and _is_tunable(each) and self._bounds(each, line, bool(chosen), previous)
        ]
        # Sizes, indices and labels are left out only where the line has other numbers.
        chosen = tables or chosen or [each for each in here if not each.literal.is_text]
        if not chosen:
            raise InputError(f"a marked line needs a number, true or false, or a string, as in: {EXAMPLE}")
        self._check_understood(chosen)
        return self._named(picked(chosen, comment.at), comment.name, comment.keys, None)

    def _bounds(self, candidate: Candidate, line: int, has_own: bool, previous: int) -> bool:
        first, last = map(self._line, candidate.binding)
        if first == last or line not in (first, last):
            return False
        return not has_own or (
            line == last and bool(candidate.places) and candidate.is_plain and previous <= candidate.binding[0]
        )

    def _check_understood(self, chosen: Sequence[Candidate]) -> None:
        for each in chosen:
            if not each.name and any(start <= each.literal.start < stop for start, stop in self._syntax.errors):
                raise InputError(
                    f"cannot understand this line as {self._syntax.language}. "
                    "Give the number a plain declaration of its own, and mark that."
                )

    def _named(
        self, chosen: Sequence[Candidate], given: str | None, keys: KnobKeys, fallback: str | None
    ) -> list[Mark]:
        has_several_names = len({each.name for each in chosen}) > 1
        chosen_kin = Counter((each.binding, each.name) for each in chosen if not each.is_fixed)

        def stem_of(each: Candidate) -> str:
            own = each.name or fallback
            if given:
                return f"{given}_{own.lower()}" if own and has_several_names else given
            return (own or self._words_before(each)).lower()

        def name_of(each: Candidate) -> str:
            if given and len(chosen) == 1:
                return given
            is_entry = self._count_of_kin(each) > 1 and (each.is_plain or chosen_kin[each.binding, each.name] > 1)
            return "_".join([stem_of(each), *map(str, each.places if is_entry else ())])

        # Declarations of one name are told apart later, by where they are. Other numbers of one name are counted.
        families = [each.binding if each.is_plain and not given else None for each in chosen]
        names = _numbered(list(map(name_of, chosen)), families)
        if len(set(zip(names, families, strict=True))) < len(names):
            names = _numbered(list(map(stem_of, chosen)), families)
        help_only = KnobKeys(help=keys["help"]) if "help" in keys else KnobKeys()
        return [
            Mark(
                self._line(each.literal.start),
                name,
                each.literal,
                help_only if each.literal.is_switch and len(chosen) > 1 else keys,
                None if given else each.scope,
                each.owner if each.is_plain else "",
            )
            for each, name in zip(chosen, names, strict=True)
        ]

    def _count_of_kin(self, candidate: Candidate) -> int:
        """The numbers that have its name in its declaration, itself included."""
        span = candidate.binding
        if span not in self._kin:
            inside = self._syntax.between(*span)
            self._kin[span] = Counter(each.name for each in inside if each.binding == span and not each.is_fixed)
        return self._kin[span][candidate.name]

    def _words_before(self, candidate: Candidate) -> str:
        """For a number that nothing names: `gap_min` in `if (gap > min(best, 6))`."""
        start = candidate.literal.start
        before = self._code[self._starts[self._line(start) - 1] : start].decode(errors="replace")
        words = [word for word in re.findall(r"\b([^\W\d]\w+)", before) if word not in KEYWORDS]
        called = [word for word in words if re.search(rf"\b{word}\s*\(", before)]
        return "_".join(dict.fromkeys(words[:1] + (called or words)[-1:])) or "knob"

    def likely_weights(self) -> list[tuple[int, str]]:
        """The lines that name a number, multiply by one or list some, other than sizes, counters and generators."""
        texts = self._code.splitlines()
        scores: dict[int, int] = {}
        for each in filter(_is_tunable, self._syntax.outside_tables()):
            line = self._line(each.literal.start)
            if _may_weigh(each) and not NOT_WEIGHING.search(texts[line - 1].partition(b"//")[0]):
                scores[line] = max(scores.get(line, 0), self._likeness(each))
        return self._quoted(sorted(filter(scores.get, scores), key=lambda line: -scores[line]))

    def _likeness(self, candidate: Candidate) -> int:
        """0 for a number that is used as no weight is."""
        literal = candidate.literal
        before = self._code[max(0, literal.start - 3) : literal.start].strip()
        after = self._code[literal.stop : literal.stop + 3].strip()
        multiplies = before.endswith(b"*") or after.startswith(b"*")
        adds_up = before.endswith((b"+=", b"-="))
        if not (candidate.is_plain or candidate.is_listed or multiplies or adds_up):
            return 0
        signs = [candidate.is_plain, candidate.is_listed, not candidate.scope]
        return (3 if "." in literal.text else 1) + sum(signs)

    def likely_clocks(self) -> list[tuple[int, str]]:
        """The lines that speak of time, and have a number that is no mere 0 or 1."""
        literals = (each.literal for each in self._syntax.outside_tables() if _is_tunable(each))
        lines = {self._line(each.start) for each in literals if each.is_number and each.text not in ("0", "1", "-1")}
        texts = self._code.splitlines()
        return self._quoted(
            sorted(line for line in lines if TIME_WORDS.search(texts[line - 1].decode(errors="replace")))
        )

    def _quoted(self, best_first: Sequence[int]) -> list[tuple[int, str]]:
        texts = self._code.splitlines()
        return [
            (line, texts[line - 1].decode(errors="replace").strip()[:100]) for line in sorted(best_first[:SUGGESTIONS])
        ]


def _numbered(names: Sequence[str], families: Sequence[Span | None]) -> list[str]:
    """Names that repeat within a family get `_0`, `_1` and so on. Numbers of no family belong to every one."""
    totals = Counter(zip(names, families, strict=True))
    seen: Counter[tuple[str, Span | None]] = Counter()
    numbered = []
    for name, family in zip(names, families, strict=True):
        kin = {(name, family), (name, None)}
        is_repeated = sum(totals[each] for each in kin) > 1
        numbered.append(f"{name}_{sum(seen[each] for each in kin)}" if is_repeated else name)
        seen[name, family] += 1
    return numbered


def _may_weigh(candidate: Candidate) -> bool:
    literal = candidate.literal
    if not literal.is_number or (candidate.is_plain and NOT_WEIGHTS.search(candidate.name or "")):
        return False
    try:
        size = abs(float(literal.value))
    except InputError:
        return False
    return size <= LARGEST_WEIGHT and (size not in (0, 1) or literal.text == "1.0")


def _is_tunable(candidate: Candidate) -> bool:
    """Among several. A string counts only when it is alone on its line."""
    literal = candidate.literal
    return not candidate.is_fixed and not literal.is_text and (candidate.is_plain or not literal.is_switch)
