"""Which literals each mark means, and what they are called."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from params.errors import InputError
from params.files import blaming
from params.marks.comments import EXAMPLE, MARK, KnobKeys, read_mark, words_of
from params.marks.literals import Mark
from params.marks.plain import plain_marks
from params.marks.syntax import Candidate, Syntax

SUGGESTIONS = 40
KEYWORDS = {"if", "elif", "else", "while", "for", "in", "and", "or", "not", "return", "self", "this", "std", "Math"}
NOT_WEIGHTS = re.compile(
    r"(?i)^([ijknxy]|(max|min)_?[a-z]|inf\w*|eps\w*|mod|pi|rows|cols|seed|d[xy])$|(^|grid_?|field_?|board_?)(width|height)$|size|mask|count$"
)


class Finder:
    def __init__(self, code: bytes, language: str, path: object) -> None:
        self._code, self._path, self._syntax = code, path, Syntax(code, language)
        self._starts = [0, *(found.end() for found in re.finditer(rb"\r\n?|\n", code))]

    def _line(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def _comments(self) -> Iterator[tuple[int, str, bool]]:
        """Each mark's place, its words, and whether it has its line to itself."""
        for offset, comment in sorted(self._syntax.comments):
            alone = not self._code[self._starts[self._line(offset) - 1] : offset].strip(b"\xef\xbb\xbf \t")
            found = MARK.search(comment.splitlines()[0].rstrip())
            if found and not (alone and found.start()):  # that would be a marked line that is commented out
                yield offset, words_of(found).strip(), alone

    def marks(self) -> list[Mark]:
        garbled = {line for span in self._syntax.errors for line in range(self._line(span[0]), self._line(span[1]) + 1)}
        plain = {mark.line: mark for mark in plain_marks(self._code, self._path, garbled)}
        found = {
            mark.literal.start: replace(mark, literal=replace(mark.literal, language=self._syntax.language))
            for mark in plain.values()
        }
        opened: tuple[int, str] | None = None
        previous = 0
        for offset, words, alone in self._comments():
            with blaming(f"{self._path}, line {self._line(offset)}"):
                if alone and re.match(r"begin\b", words) and not opened:
                    opened = offset, words.removeprefix("begin")
                    read_mark(opened[1])
                elif alone and words == "end" and opened:
                    found = {mark.literal.start: mark for mark in self._in_block(*opened, offset)} | found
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

    def _between(self, start: int, stop: int) -> list[Candidate]:
        return [each for each in self._syntax.candidates if start <= each.literal.start < stop]

    def _in_block(self, start: int, words: str, stop: int) -> list[Mark]:
        prefix, keys = read_mark(words)
        chosen = [each for each in self._between(start, stop) if _is_tunable(each)]
        if not chosen:
            raise InputError("the block that ends here has no number in it. Put it round the weights.")
        self._check_understood(chosen)
        marks = self._named(chosen, None, keys, "knob")
        return [replace(mark, name=f"{prefix}_{mark.name}") for mark in marks] if prefix else marks

    def _on_line(self, offset: int, words: str, previous: int) -> list[Mark]:
        (name, keys), line = read_mark(words), self._line(offset)
        start = self._starts[line - 1]
        here = self._between(max(start, previous), offset)
        free = [each for each in here if not each.is_fixed]
        chosen = [each for each in free if _is_tunable(each)] or free[-1:]
        # A mark on the first or last line of a table means all of it.
        tables = [
            each
            for each in self._syntax.candidates
            if _is_tunable(each) and self._bounds(each, line, bool(chosen), previous)
        ]
        chosen = tables or chosen
        if not chosen:
            raise InputError(
                "the number here is a size, an index or a label, which cannot change while the bot runs. "
                "Mark a weight instead."
                if here
                else f"a marked line needs a number, true or false, or a string, as in: {EXAMPLE}"
            )
        self._check_understood(chosen)
        return self._named(chosen, name, keys, None)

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
        def name_of(each: Candidate) -> str:
            own = each.name or fallback
            if given and len(chosen) == 1:
                return given
            if given:
                own = f"{given}_{own.lower()}" if own and len({other.name for other in chosen}) > 1 else given
            own = own or self._words_before(each)
            kin = [
                other
                for other in self._syntax.candidates
                if (other.binding, other.name) == (each.binding, each.name) and not other.is_fixed
            ]
            places = (
                each.places if len(kin) > 1 and (each.is_plain or sum(other in chosen for other in kin) > 1) else ()
            )
            return "_".join([own if given else own.lower(), *map(str, places)])

        names = list(map(name_of, chosen))
        marks = []
        for at, (each, name) in enumerate(zip(chosen, names, strict=True)):
            twins = [
                place
                for place, other in enumerate(chosen)
                if names[place] == name and (given or not other.is_plain or other.binding == each.binding)
            ]
            name = f"{name}_{twins.index(at)}" if len(twins) > 1 and at in twins else name
            own = KnobKeys(help=keys["help"]) if "help" in keys else KnobKeys()
            shared = own if each.literal.is_switch and len(chosen) > 1 else keys
            marks.append(
                Mark(self._line(each.literal.start), name, each.literal, shared, None if given else each.scope)
            )
        return marks

    def _words_before(self, candidate: Candidate) -> str:
        """For a number that nothing names: `gap_min` in `if (gap > min(best, 6))`."""
        start = candidate.literal.start
        before = self._code[self._starts[self._line(start) - 1] : start].decode(errors="replace")
        words = [word for word in re.findall(r"\b([^\W\d]\w+)", before) if word not in KEYWORDS]
        called = [word for word in words if re.search(rf"\b{word}\s*\(", before)]
        return "_".join(dict.fromkeys(words[:1] + (called or words)[-1:])) or "knob"

    def likely_weights(self) -> list[tuple[int, str]]:
        """The lines that give a name a number, or multiply by one, other than the usual sizes and counters."""
        scores: dict[int, int] = {}
        for each in filter(_is_tunable, self._syntax.candidates):
            if (
                each.name
                and not each.literal.is_switch
                and not NOT_WEIGHTS.search(each.name)
                and each.literal.text not in ("0", "1", "-1", "0.0")
            ):
                line = self._line(each.literal.start)
                multiplies = b"*" in self._code[max(0, each.literal.start - 3) : each.literal.stop + 3]
                if each.is_plain or multiplies:
                    scores[line] = max(
                        scores.get(line, 0), 2 * ("." in each.literal.text) + each.is_plain + (not each.scope)
                    )
        lines = self._code.splitlines()
        best = sorted(sorted(scores, key=lambda line: -scores[line])[:SUGGESTIONS])
        return [(line, lines[line - 1].decode(errors="replace").strip()[:100]) for line in best]


def _is_tunable(candidate: Candidate) -> bool:
    """Among several. A string counts only when it is alone on its line."""
    literal = candidate.literal
    return not candidate.is_fixed and not literal.is_text and (candidate.is_plain or not literal.is_switch)
