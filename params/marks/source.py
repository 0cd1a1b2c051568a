"""A marked file: its knobs, and the same file with other values."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from operator import attrgetter
from pathlib import Path

from params.errors import InputError, blaming, shown
from params.files import read_bytes
from params.formats import constant_name
from params.marks.comments import CLOCK, EXAMPLE, MARK, KnobKeys
from params.marks.finding import Finder, plain_marks
from params.marks.literals import Mark
from params.marks.syntax import LANGUAGES, Syntax
from params.schema import MAX_KNOBS, Value, Values

Edit = tuple[int, int, bytes]  # a span, and what takes its place
Change = tuple[int, str, str]  # a line's number, and its text before and after
BINDS_TIGHTER = re.compile(rb"\s*\*\*|\.[A-Za-z]")  # than a minus sign: a power, or a method


def edited(code: bytes, edits: Iterable[Edit]) -> bytes:
    parts, position = [], 0
    for start, stop, text in sorted(edits, key=lambda edit: edit[:2]):
        parts += [code[position:start], text]
        position = max(position, stop)
    return b"".join([*parts, code[position:]])


class SourceFile:
    """`code` is its text as UTF-8. `saved` gives back its encoding and byte-order mark, and bytes that are not text."""

    def __init__(self, path: Path) -> None:
        data = read_bytes(path)
        self.path = path
        self.language = LANGUAGES.get(path.suffix.lower(), "")
        self._encoding = json.detect_encoding(data).removesuffix("-sig")
        if self._encoding in ("utf-16", "utf-32"):  # those codecs would write this machine's byte order
            self._encoding += "-le" if data[0] == 0xFF else "-be"
        try:
            self.code = data.decode(self._encoding, "surrogateescape").encode(errors="surrogateescape")
        except UnicodeError:
            raise InputError(f"{path} starts like {self._encoding.upper()} but is not. Save it as UTF-8.") from None
        self.marks: list[Mark] = []
        self.clocks: list[Mark] = []  # no study has a knob of such a name, so no export changes one

    def saved(self, code: bytes) -> bytes:
        return code.decode(errors="surrogateescape").encode(self._encoding, "surrogateescape")

    def with_values(self, values: Values, force: bool = False) -> bytes:
        """The file as it would be saved. `force` writes even a value that its mark does not allow."""
        return self.saved(self._edited(values, force))

    def changes(self, values: Values) -> list[Change]:
        before, after = (
            [line.decode(errors="replace").strip() for line in code.splitlines()]
            for code in (self.code, self._edited(values, force=True))
        )
        return [(line, old, new) for line, (old, new) in enumerate(zip(before, after, strict=False), 1) if old != new]

    def lines_with(self, values: Values) -> dict[int, str]:
        """By number: the lines that have these knobs, as they would be with these values."""
        constants = set(map(constant_name, values))
        starts = [mark.literal.start for mark in self.marks if constant_name(mark.name) in constants]
        lines = self._edited(values, force=True).decode(errors="replace").split("\n")
        numbers = sorted({self.code.count(b"\n", 0, start) + 1 for start in starts})
        return {number: lines[number - 1].rstrip() for number in numbers}

    def without_values(self) -> bytes:
        """What stays the same whatever is exported into it."""
        code = edited(self.code, [(mark.literal.start, mark.literal.stop, b"\0") for mark in self.marks])
        return code.replace(b"(\0)", b"\0")

    def _edited(self, values: Values, force: bool) -> bytes:
        return edited(self.code, self.edits(values, force))

    def edits(self, values: Values, force: bool) -> list[Edit]:
        """Marks of other knobs stay as they are."""
        by_constant = {constant_name(name): value for name, value in values.items()}
        edits = []
        for mark in (*self.marks, *self.clocks):
            value = by_constant.get(constant_name(mark.name), mark.value)
            if value != mark.value:
                with blaming(f"{self.path}, line {mark.line}"):
                    if not force:
                        _check_allowed(mark, value, "Widen it, or add --force.")
                    edits.append((mark.literal.start, mark.literal.stop, self._in_place(mark, value).encode()))
        return edits

    def _in_place(self, mark: Mark, value: Value) -> str:
        with blaming(mark.name):
            text = mark.literal.written(value)
        before = self.code[max(0, mark.literal.start - 1) : mark.literal.start]
        if text.startswith("-"):
            needs_brackets = re.match(rb"[-\w)]", before) or BINDS_TIGHTER.match(self.code, mark.literal.stop)
        else:
            needs_brackets = re.match(rb"\w", before) if mark.literal.is_number else None  # as in `return-5`
        return f"({text})" if needs_brackets else text


class MarkedSource(SourceFile):
    def __init__(self, path: Path, needs_marks: bool = True) -> None:
        super().__init__(path)
        finder = Finder(self.code, self.language, path) if self.language else None
        found = finder.marks() if finder else list(plain_marks(self.code, path))
        self.marks = _numbered(_told_apart([mark for mark in found if mark.name != CLOCK]))
        self.clocks = [_as_clock(mark, path) for mark in found if mark.name == CLOCK]
        if len(self.marks) > 4 * MAX_KNOBS:
            raise InputError(
                f"{path} has {len(self.marks):,} marked numbers; the limit is {MAX_KNOBS} knobs. Mark fewer."
            )
        list(_distinct([self]))
        if needs_marks and not self.marks:
            likely = [f"  {path}:{line}: {text}" for line, text in (finder.likely_weights() if finder else [])]
            comment = "#" if self.language == "python" else "//"
            advice = (
                f"{path} has no marked line. Put '{comment} tune' after each number to tune, or with a name and a "
                f"range: {EXAMPLE}"
            )
            raise InputError("\n".join([advice, *(["These look like weights:"] if likely else []), *likely]))


def _as_clock(mark: Mark, path: Path) -> Mark:
    with blaming(f"{path}, line {mark.line}"):
        if not mark.literal.is_number or float(mark.value) <= 0:
            raise InputError(f"{CLOCK} marks a time limit, which is a number above zero. Move the mark.")
    return replace(mark, name=f"{CLOCK} {mark.value!r}")


def limit_at(clock: Mark, speed: float) -> Value:
    """A whole number stays whole, and never reaches 0."""
    limit = float(clock.value) / speed
    return limit if isinstance(clock.value, float) else max(1, round(limit))


def likely_clocks(path: Path) -> list[str]:
    source = SourceFile(path)
    lines = Finder(source.code, source.language, path).likely_clocks() if source.language else []
    return [f"{path}:{line}: {text}" for line, text in lines]


def _told_apart(marks: Sequence[Mark]) -> list[Mark]:
    """Fields of one name get their struct's name too, or else their variable's."""
    for holder in (attrgetter("scope"), attrgetter("owner")):
        holders: defaultdict[str, set[str | None]] = defaultdict(set)
        for mark in marks:
            holders[mark.name].add(holder(mark))
        marks = [_after(holder(mark), mark) if len(holders[mark.name]) > 1 else mark for mark in marks]
    return list(marks)


def _after(holder: str | None, mark: Mark) -> Mark:
    """A name that the comment gave is left alone."""
    if mark.is_named or not holder or holder.lower() == mark.name:
        return mark
    return replace(mark, name=f"{holder.lower()}_{mark.name}")


def _numbered(marks: Sequence[Mark]) -> list[Mark]:
    """Numbers that still have one name by chance are counted, in the order of the file."""
    sharing = Counter(constant_name(mark.name) for mark in marks)
    taken = set(sharing)
    numbered = []
    for mark in marks:
        if not mark.is_named and sharing[constant_name(mark.name)] > 1:
            names = (f"{mark.name}_{number}" for number in count())
            mark = replace(mark, name=next(name for name in names if constant_name(name) not in taken))
            taken.add(constant_name(mark.name))
        numbered.append(mark)
    return numbered


def _names_by_file(mark: Mark, path: Path) -> list[str]:
    """Each says more of its file than the one before."""
    path = path.resolve()
    files = (path.stem, path.name, f"{path.parent.name}_{path.name}")
    return [f"{constant_name(file).lower().strip('_')}_{mark.name}" for file in files]


def tell_files_apart(sources: Collection[SourceFile]) -> None:
    """A name that marks of several files have by chance gets each file's name too."""
    files: defaultdict[str, list[tuple[SourceFile, int]]] = defaultdict(list)
    for source in sources:
        for place, mark in enumerate(source.marks):
            files[constant_name(mark.name)].append((source, place))
    for sharing in (each for each in files.values() if len(each) > 1):
        unnamed = [(source, place) for source, place in sharing if not source.marks[place].is_named]
        choices = zip(*(_names_by_file(source.marks[place], source.path) for source, place in unnamed), strict=True)
        free = (names for names in choices if len(set(map(constant_name, names)) - files.keys()) == len(names))
        for (source, place), name in zip(unnamed, next(free, ()), strict=False):
            source.marks[place] = replace(source.marks[place], name=name)


def name_as_among(source: SourceFile, knobs: Collection[str]) -> None:
    """Gives a file's marks the names that they had beside the other files, in a bot with these knobs."""
    for place, mark in enumerate(source.marks):
        if not mark.is_named:
            names = [name for name in _names_by_file(mark, source.path) if name in knobs]
            is_taken = any(other.name in names for other in source.marks)
            if names and not is_taken:
                source.marks[place] = replace(mark, name=names[-1])


def code_hash(path: Path, knobs: Collection[str]) -> str:
    """Of all but the file's comments, its blank space at the ends of lines, and the values of these knobs."""
    try:
        source: SourceFile = MarkedSource(path, needs_marks=False)
    except InputError:  # then its marks are no knobs
        source = SourceFile(path)
    name_as_among(source, knobs)
    constants = set(map(constant_name, knobs))
    literals = [mark.literal for mark in source.marks if constant_name(mark.name) in constants]
    edits = [(literal.start, literal.stop, b"\0") for literal in literals]
    if source.language:
        edits += [(start, stop, b"") for start, stop in Syntax(source.code, source.language).comment_spans]
    code = edited(source.code, edits).replace(b"(\0)", b"\0").decode(errors="replace").removeprefix("\ufeff")
    lines = (MARK.sub("", line).rstrip() if not source.language else line.rstrip() for line in code.splitlines())
    return hashlib.sha256("\n".join(filter(None, lines)).encode()).hexdigest()[:16]


def _check_allowed(mark: Mark, value: Value, fix: str) -> None:
    keys = mark.literal.type_limits() | mark.keys
    if "choices" in keys and value not in keys["choices"]:
        raise InputError(f"{mark.name} is {shown(value)}, which is not among its mark's choices. {fix}")
    if not isinstance(value, str) and not keys.get("min", value) <= value <= keys.get("max", value):
        raise InputError(
            f"{mark.name} is {value}, outside its mark's range {keys.get('min', '')}..{keys.get('max', '')}. {fix}"
        )


def _knob_keys(mark: Mark) -> KnobKeys:
    keys, value = mark.keys, mark.value
    _check_allowed(mark, value, "Change the value or the mark.")
    if type(value) is int and "choices" not in keys and any(keys.get(end, 0) % 1 for end in ("min", "max")):  # type: ignore[operator]
        if mark.literal.language not in ("python", "javascript"):
            raise InputError(
                f"{mark.name} is an integer, so its range must be whole. "
                f"For fractions, write it with a point ({value}.0)."
            )
        value = float(value)
    limits = {} if "choices" in keys or (keys.get("log") and "min" not in keys) else mark.literal.type_limits()
    return KnobKeys(default=value) | limits | keys


def _distinct(sources: Iterable[SourceFile]) -> Iterator[tuple[str, Mark]]:
    """Each knob's first mark, with its place. One knob may be marked again, by its name, if that says the same."""
    first: dict[str, tuple[SourceFile, Mark]] = {}
    for source in sources:
        for mark in source.marks:
            place = f"{source.path}, line {mark.line}"
            file, earlier = first.setdefault(constant_name(mark.name), (source, mark))
            by_chance = earlier is not mark and not (mark.is_named and earlier.is_named)
            if earlier.value != mark.value or mark.keys not in ({}, earlier.keys) or by_chance:
                raise InputError(
                    f"{place}: {mark.name} is also a knob at {file.path}, line {earlier.line}. Name one of them in its "
                    "mark: tune: other. Or, if they are one knob, give both one name and one value."
                )
            if earlier is mark:
                yield place, mark


def knobs_of(sources: Iterable[SourceFile]) -> dict[str, KnobKeys]:
    knobs: dict[str, KnobKeys] = {}
    for place, mark in _distinct(sources):
        with blaming(place):
            knobs[mark.name] = _knob_keys(mark)
    return knobs
