"""A bot that is made from marked source, as far as reading tells. Only opening it needs a compiler."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from params.errors import InputError
from params.files import from_here, is_small_file
from params.marks.comments import KnobKeys
from params.marks.literals import Mark
from params.marks.source import MarkedSource, SourceFile, knobs_of, limit_at, tell_files_apart
from params.schema import Values
from sim.build.languages import ROWS, Language, language_key, mentions, module_name, suffixes_like
from sim.build.selection import entries, is_cache, is_cmakes_output, is_installation

MAY_HAVE_MARKS = re.compile(rb"(?i)(//|/\*|#|--|;|%)\s*tune\s*(:|--|\*/|$|[-_ ]clock)", re.MULTILINE)
LARGE_FOLDER = 5_000  # entries. No sources are looked for in one.
TOP_SPEED = 50.0  # a contest's 100 ms are then 2, and a bot still looks at its clock in time


@dataclass(frozen=True)
class MarkedBot:
    folder: Path  # where it is built
    language: Language | None
    listed: tuple[Path, ...]  # real and absolute, as are the others
    reached: tuple[Path, ...]  # the listed files, and then those that they bring in
    neighbours: tuple[Path, ...]  # every file of that language in the folder
    codes: dict[Path, bytes]  # of all those files, unless one is very large
    sources: dict[Path, SourceFile]  # those with marks
    knobs: dict[str, KnobKeys]
    notes: tuple[str, ...]

    @staticmethod
    def read(paths: Sequence[Path], folder: Path, with_marks: bool = True) -> "MarkedBot":
        """There may be no marks, and for a bot with commands of its own no paths."""
        sources = {path.resolve(): MarkedSource(path, False) if with_marks else SourceFile(path) for path in paths}
        listed = list(sources)
        language = ROWS.get(language_key(listed) or "") if listed else None
        neighbours = source_files(folder, suffixes_like(listed)) if listed else []
        codes = {path: path.read_bytes() for path in neighbours if is_small_file(path)}
        codes |= {path: source.code for path, source in sources.items()}
        reached = _brought_in(listed, codes, language)
        unlisted = [path for path, code in codes.items() if path not in sources and MAY_HAVE_MARKS.search(code)]
        unlisted = unlisted if with_marks else []
        sources |= {path: MarkedSource(from_here(path), False) for path in reached if path in unlisted}
        sources = {path: source for path, source in sources.items() if source.marks or source.clocks}
        tell_files_apart(sources.values())
        _refuse_text_without_choices(list(sources.values()))
        others = [os.path.relpath(path, folder) for path in unlisted if path not in reached]
        notes = [f"the marks in {', '.join(others[:5])} are not tuned. If they are this bot's, list it in bot.source."]
        return MarkedBot(
            folder,
            language,
            tuple(listed),
            tuple(reached),
            tuple(neighbours),
            codes,
            sources,
            knobs_of(sources.values()),
            tuple(notes if others else ()),
        )

    def moved(self, place: Callable[[Path], Path]) -> "MarkedBot":
        """The same bot, with each of its paths put elsewhere."""
        return replace(
            self,
            folder=place(self.folder),
            listed=tuple(map(place, self.listed)),
            reached=tuple(map(place, self.reached)),
            neighbours=tuple(map(place, self.neighbours)),
            codes={place(path): code for path, code in self.codes.items()},
            sources={place(path): source for path, source in self.sources.items()},
        )

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys([*self.reached, *self.neighbours]))

    @property
    def clocks(self) -> list[Mark]:
        return [clock for source in self.sources.values() for clock in source.clocks]

    @property
    def top_speed(self) -> float:
        """Past it, a limit that is a whole number would be too coarse. 1 if no clock is marked."""
        whole = [clock.value for clock in self.clocks if isinstance(clock.value, int)]
        return min([TOP_SPEED, *(limit / 2 if limit >= 10 else limit for limit in whole)]) if self.clocks else 1

    def dependants(self, path: Path) -> frozenset[Path]:
        """The files that bring this one in, directly or not."""
        found = [path]
        for included in found:
            name = module_name(included).encode(errors="replace")
            found += [
                other
                for other, code in self.codes.items()
                if name in code
                and other not in found
                and (not self.language or mentions(self.language, code, included))
            ]
        return frozenset(found[1:])

    def values_at(self, values: Values, speed: float = 1) -> Values:
        """Those of its marks, and its clocks' limits."""
        limits = {clock.name: limit_at(clock, speed) for clock in self.clocks}
        return {name: values[name] for name in self.knobs if name in values} | limits

    def with_values(self, values: Values) -> dict[Path, bytes]:
        """Each marked file as `export --into` would leave it."""
        return {path: source.with_values(values, force=True) for path, source in self.sources.items()}


def _walk(folder: Path) -> Iterator[Path]:
    for path in entries(folder):
        if os.path.isfile(path) and not path.is_symlink():
            yield path
        elif _may_have_sources(path):
            yield path
            yield from _walk(path)


def _may_have_sources(folder: Path) -> bool:
    if folder.is_symlink() or not os.path.isdir(folder) or folder.name in (".git", "node_modules"):
        return False
    return not (is_installation(folder) or is_cache(folder) or is_cmakes_output(folder))


def source_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """A file may lie in a home folder, so hidden folders and very large ones are passed over."""
    found = []
    for path in entries(folder):
        inside = [path]
        if not path.name.startswith(".") and _may_have_sources(path):
            inside = list(islice(_walk(path), LARGE_FOLDER))
        if len(inside) < LARGE_FOLDER:
            found += [each for each in inside if each.suffix.lower() in suffixes and os.path.isfile(each)]
    return [path for path in found if not path.is_symlink() and os.access(path, os.R_OK)]


def _brought_in(listed: list[Path], codes: dict[Path, bytes], language: Language | None) -> list[Path]:
    """This decides only whose marks are knobs. The build reads whatever it reads."""
    reached = list(listed)
    if not language:
        return reached
    waiting: dict[str, list[Path]] = {}  # by a word that any mention of it has
    for path in codes:
        name = path.parent.name if "{folder}" in language.mention else module_name(path)
        for word in re.findall(r"\w+", name)[:1]:
            waiting.setdefault(word, []).append(path)
    seen = set(reached)
    for path in reached:
        code = codes[path]
        if language in (ROWS["c"], ROWS["cpp"]):  # a header may lie outside the folder
            for name in re.findall(rb'(?m)^\s*#\s*include\s*"([^"\n\0]+)"', code):
                header = (path.parent / os.fsdecode(name)).resolve()
                if header not in codes and is_small_file(header):
                    codes[header] = header.read_bytes()
                    seen.add(header)
                    reached.append(header)
        words = dict.fromkeys(re.findall(r"\w+", code.decode(errors="replace")))
        mentioned = [other for word in words for other in waiting.get(word, []) if mentions(language, code, other)]
        nearest: dict[str, Path] = {}  # of the files that one name could mean
        for other in sorted(mentioned, key=lambda other: len(os.path.relpath(other, path.parent).split(os.sep))):
            nearest.setdefault(module_name(other) + other.suffix, other)
        reached += [other for other in nearest.values() if other not in seen]
        seen.update(nearest.values())
    return reached


def _refuse_text_without_choices(sources: Sequence[SourceFile]) -> None:
    for source in sources:
        for mark in (mark for mark in source.marks if mark.literal.is_text and "choices" not in mark.keys):
            raise InputError(
                f"{source.path}, line {mark.line}: {mark.name} is text, so it needs its options. "
                "Add choices=a,b to its mark."
            )
