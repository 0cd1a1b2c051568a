"""Which of the user's files go into a copy. Whatever is not chosen is not there, and nothing stands in for it."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from params.errors import InputError, shown
from params.files import from_here, is_small_file
from params.marks.syntax import LANGUAGES
from sim.process.custody import scratch_folder

SCRIPT = re.compile(
    r"(?i)(gnu)?makefile.*|justfile|cmakelists\.txt|cargo\.toml|go\.(mod|work)|pom\.xml|package\.json|tsconfig.*\.json"
    r"|.*\.(mk|sh|bash|bat|cmd|ps1|cmake|gradle|kts|csproj|sln|build)"
)
QUOTED = re.compile(r""""([^"\n\0]{1,200})"|'([^'\n\0]{1,200})'""")
RELATIVE_PATH = re.compile(r"(?:(?<![\w.+/\\-])|(?<=[})][/\\]))[\w.+-]{1,200}(?:[/\\]+[\w.+-]{1,200})*")
FLAG_BEFORE_PATH = re.compile(r"(?<![\w.-])-(?:[IL]|isystem)")


@dataclass(frozen=True)
class Mention:
    name: str  # a relative path, as it is written
    by: str  # the file or key that has it
    folders: tuple[Path, ...]  # that it may be meant from
    is_the_bots: bool  # it is in a command or in the bot's own source, and not in some script beside them


def names_in_words(words: Iterable[str]) -> list[str]:
    """A word may be a path with spaces in it, or a whole command."""
    whole = [FLAG_BEFORE_PATH.sub("", word) for word in words]
    parts = [part for word in whole for part in RELATIVE_PATH.findall(word)]
    return [name for name in dict.fromkeys([*whole, *parts]) if name and "\n" not in name and not os.path.isabs(name)]


def may_name_paths(path: Path) -> bool:
    return path.suffix.lower() in LANGUAGES or bool(SCRIPT.fullmatch(path.name))


def names_in_file(path: Path) -> list[str]:
    """In source only what is quoted counts."""
    if not is_small_file(path):
        return []
    text = path.read_text("utf-8", "replace")
    if "\0" in text:
        return []
    quoted = [double or single for double, single in QUOTED.findall(text)]
    return names_in_words(quoted if path.suffix.lower() in LANGUAGES else [*quoted, *text.split()])


class Limit(NamedTuple):
    files: int
    size: int  # in bytes

    def __str__(self) -> str:
        return f"{self.files:,} files or {self.size // 10**6} MB"


MOST = Limit(50_000, 500_000_000)
SMALL = Limit(2_000, 20_000_000)  # of what merely lies beside a source file, which may be in a home folder
MOST_CACHED = Limit(10_000, 200_000_000)  # of a folder that its tool can make again, such as cargo's
# Compilers and interpreters look for these in every folder above their own.
TOOL_SETTINGS = (
    ".cargo/config.toml",
    ".cargo/config",
    "rust-toolchain",
    "rust-toolchain.toml",
    ".python-version",
    ".tool-versions",
    ".nvmrc",
    "package.json",
    "global.json",
    "Directory.Build.props",
)
USUAL_STORE = "studies.db"

# Closing any descriptor of a file drops this process's locks on it, so a store that is in use must never be read.
stores_in_use: set[Path] = set()


def entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


def is_installation(folder: Path) -> bool:
    """A virtual environment cannot be moved. It is used where it is, as a compiler is."""
    return os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")


def is_cache(folder: Path) -> bool:
    return folder.name == "__pycache__" or os.path.exists(folder / "CACHEDIR.TAG")


def is_cmakes_output(folder: Path) -> bool:
    return os.path.exists(folder / "CMakeCache.txt") and not os.path.exists(folder / "CMakeLists.txt")


def _is_store(path: Path) -> bool:
    name = path.name.removesuffix("-wal").removesuffix("-shm").removesuffix("-journal")
    return name == USUAL_STORE or path.parent / name in stores_in_use


@dataclass
class Part:
    """Paths are absolute, and lead through no link."""

    trees: list[Path] = field(default_factory=list)  # the files and folders that were asked for
    files: dict[Path, int] = field(default_factory=dict)  # with their sizes
    folders: set[Path] = field(default_factory=set)
    links: dict[Path, Path] = field(default_factory=dict)  # to where each ends
    loops: list[Path] = field(default_factory=list)
    caches: list[Path] = field(default_factory=list)
    repositories: list[Path] = field(default_factory=list)
    installations: list[Path] = field(default_factory=list)
    left_out: list[Path] = field(default_factory=list)  # for their size, or as the user asked
    size: int = 0

    def fits(self, limit: Limit) -> bool:
        return len(self.files) + len(self.folders) <= limit.files and self.size <= limit.size

    def add(self, other: "Part") -> None:
        self.size += sum(size for path, size in other.files.items() if path not in self.files)
        self.files |= other.files
        self.folders |= other.folders
        self.links |= other.links
        self.trees += other.trees
        self.repositories += other.repositories
        self.installations += other.installations
        self.left_out += other.left_out


class Selection:
    def __init__(self, folder: Path, root: Path | None, excluded: Collection[Path], inputs: Collection[Path]) -> None:
        """`folder` is the project's. `inputs` are a solver's, which are copied only if something names them."""
        self._folder, self._root = folder, root
        self._barred = {*excluded, scratch_folder().resolve()}
        self._inputs = inputs
        self._tried: set[tuple[Path, str]] = set()
        self._read: set[Path] = set()
        self.chosen = Part(folders={folder}, left_out=list(self._barred))
        self.too_large: list[Path] = []
        self.above: list[tuple[Mention, Path]] = []  # with the root that each would need

    def _measured(self, top: Path, limit: Limit) -> Part:
        """What it would add. Counting stops at the limit."""
        part = Part(trees=[top])
        waiting = [top]
        while waiting and part.fits(limit):
            path = waiting.pop()
            if path in self._barred or path in part.folders or path in self.chosen.files or _is_store(path):
                continue
            if path.name == ".git":
                part.repositories.append(path.parent)
            elif os.path.islink(path):
                waiting += self._linked(path, part)
            elif os.path.isfile(path) and os.access(path, os.R_OK) and (path == top or path not in self._inputs):
                part.size += part.files.setdefault(path, path.stat().st_size)
            elif not os.path.isdir(path):
                continue
            elif path != self._folder and is_installation(path):
                part.installations.append(path)
            elif path != self._folder and is_cmakes_output(path):
                continue
            elif path != top and is_cache(path):
                part.caches.append(path)
            else:
                part.folders.add(path)
                waiting += entries(path)
        return part

    def _linked(self, link: Path, part: Part) -> list[Path]:
        """What a link ends at is copied too, so that the link can stay inside the copy."""
        end = Path(os.path.realpath(link))
        if os.path.islink(end) or link.is_relative_to(end):
            part.loops.append(link)
        elif link not in part.links:
            part.links[link] = end
            part.trees.append(end)
            return [] if self._is_barred(end.parent) else [end]
        return []

    def _is_barred(self, path: Path) -> bool:
        places = (each for each in (path, *path.parents) if not self._folder.is_relative_to(each))
        return not self._barred.isdisjoint((path, *path.parents)) or any(
            is_installation(each) or is_cmakes_output(each) or is_cache(each) or each.name == ".git" for each in places
        )

    def _room(self, limit: Limit = MOST) -> Limit:
        files = MOST.files - len(self.chosen.files) - len(self.chosen.folders)
        return Limit(min(limit.files, files), min(limit.size, MOST.size - self.chosen.size))

    def take(self, path: Path, named_by: str = "") -> None:
        """All of it. Raises InputError if it is too large."""
        part = self._measured(path, self._room())
        if part.loops:
            loop = part.loops[0]
            raise InputError(
                f"the link {from_here(loop)} leads round in a loop. Remove it, or {self._excluding(loop)}."
            )
        if not part.fits(self._room()):
            largest = path if named_by else _largest(part, self._folder)
            raise InputError(
                f"the bot is built and played in a copy, which may have {MOST}. {from_here(largest)}"
                f"{f', which {named_by} names,' if named_by else ''} takes it over that. To leave it out, "
                f"{self._excluding(largest)}. The bot can still read it by its absolute path."
            )
        self.chosen.add(part)
        for cache in part.caches:
            if cache.name != "__pycache__" and (cached := self._measured(cache, MOST_CACHED)).fits(MOST_CACHED):
                self._add_if_it_fits(cached)

    def _excluding(self, path: Path) -> str:
        name = Path(os.path.relpath(path, self._folder)).as_posix()
        return f'add exclude = ["{name}"] to the [bot] of a tune.toml'

    def _add_if_it_fits(self, part: Part) -> bool:
        fits = part.fits(self._room())
        if fits:
            self.chosen.add(part)
        return fits

    def take_if_it_fits(self, path: Path) -> None:
        if not self._add_if_it_fits(self._measured(path, self._room())):
            self._leave(path)

    def take_unless_excluded(self, path: Path) -> None:
        if not self._is_barred(path):
            self.take_if_it_fits(path)

    def _leave(self, path: Path) -> None:
        self.too_large.append(path)
        self.chosen.left_out.append(path)

    def take_what_is_small(self, folder: Path) -> None:
        """The smallest entries first, and none that is hidden."""
        paths = entries(folder)
        hidden = [path for path in paths if path.name.startswith(".")]
        installations = list(filter(is_installation, paths))
        self.chosen.add(Part(trees=[folder], folders={folder}, installations=installations, left_out=hidden))
        shown_entries = (path for path in paths if not path.name.startswith(".") and not is_cache(path))
        parts = [self._measured(path, SMALL) for path in shown_entries if path not in self._inputs]
        files = size = 0
        for part in sorted(parts, key=lambda part: len(part.files) / SMALL.files + part.size / SMALL.size):
            files += len(part.files) + len(part.folders)
            size += part.size
            if files > SMALL.files or size > SMALL.size or not self._add_if_it_fits(part):
                self._leave(part.trees[0])

    def take_tool_settings(self, names: Sequence[str] = ()) -> None:
        """Those in the home folder are found by the tools wherever they run."""
        folders = (each for each in (self._folder, *self._folder.parents) if not Path.home().is_relative_to(each))
        for path in (folder / name for folder in folders for name in (*TOOL_SETTINGS, *names)):
            if os.path.exists(path) and self._barred.isdisjoint(path.parents):
                self.take_if_it_fits(path)

    def mentions_in(
        self, path: Path, folders: Iterable[Path], is_the_bots: bool, text: Path | None = None
    ) -> list[Mention]:
        """Each file is read once. `text` is a file to read in its place."""
        if path in self._read:
            return []
        self._read.add(path)
        places = tuple(dict.fromkeys([path.parent, *folders]))
        return [Mention(name, str(from_here(path)), places, is_the_bots) for name in names_in_file(text or path)]

    def follow(self, mentions: Iterable[Mention]) -> None:
        """Takes what they name, and what that names in turn."""
        waiting = list(mentions)
        for mention in waiting:
            for folder in mention.folders:
                if (folder, mention.name) not in self._tried:
                    self._tried.add((folder, mention.name))
                    for path in self._taken_for(mention, folder):
                        waiting += self.mentions_in(path, [self._folder], is_the_bots=False)

    def _taken_for(self, mention: Mention, folder: Path) -> list[Path]:
        """The files that may name more."""
        steps = list(_steps(folder, mention.name))
        if not steps:
            return []
        end = steps[-1][1]
        is_whole = len(steps) == len(Path(mention.name).parts)
        if self._is_barred(end):
            self.chosen.installations += [real for _, real in steps if is_installation(real)]
            return []
        if self._folder.is_relative_to(end) or folder.is_relative_to(end):
            if is_whole and not end.is_relative_to(self._root or self._folder):
                self.above.append((mention, end))
            return []
        is_sure = mention.is_the_bots and is_whole and (end.is_file() or len(steps) > 1)
        if self._root and not (written := Path(os.path.normpath(folder / mention.name))).is_relative_to(self._root):
            self.above.append((mention, Path(os.path.commonpath([self._root, written]))))
            if is_sure:
                raise InputError(self.advice_on_root(*self.above[-1]))
            return []
        self.chosen.links |= {path: real for path, real in steps if path != real}
        self.chosen.folders |= {real for _, real in steps if real.is_dir()}
        if not is_whole:  # such as a file that the build will make
            return []
        before = len(self.chosen.files)
        if is_sure:
            self.take(end, mention.by)
        elif end not in self.too_large:
            self.take_if_it_fits(end)
        if end.is_file() and not self._folder.is_relative_to(end.parent) and len(self.chosen.files) > before:
            self.take_what_is_small(end.parent)
        new = [path for path in list(self.chosen.files)[before:] if may_name_paths(path)]
        return [end, *new] if end in self.chosen.files and (mention.is_the_bots or may_name_paths(end)) else new

    def advice_on_root(self, mention: Mention, root: Path) -> str:
        name = Path(os.path.relpath(root, self._folder)).as_posix()
        return (
            f"{mention.by} names {shown(mention.name)}, which is above the folder that is copied. "
            f'To copy that too, add root = "{name}" to the [bot] of a tune.toml.'
        )

    def advice(self) -> str:
        """For a bot that does not find something."""
        lines = [self.advice_on_root(*self.above[0])] if self.above else []
        if self.too_large:
            names = ", ".join(str(from_here(path)) for path in self.too_large[:5])
            lines.append(
                f'The copy lacks {names}, for its size. To copy up to {MOST}, add root = "." to the [bot] of a '
                "tune.toml. Anything larger needs an absolute path."
            )
        higher = Path(os.path.relpath((self._root or self._folder).parent, self._folder)).as_posix()
        usual = f'If it needs a file above that, add root = "{higher}" to the [bot] of a tune.toml.'
        return f"The bot is built and played in a copy of {self._root or self._folder}. " + " ".join(lines or [usual])


def _steps(folder: Path, name: str) -> Iterator[tuple[Path, Path]]:
    """Each place on the way that exists, and where it really is."""
    real = folder
    for part in Path(name).parts:
        path = real.parent if part == ".." else real / part
        if not os.path.exists(path):
            return
        real = Path(os.path.realpath(path)) if os.path.islink(path) else path
        yield path, real


def _largest(part: Part, folder: Path) -> Path:
    """The entry of the folder, or of one above it, that has the largest share of the limit."""
    ways_in = {end: link for link, end in part.links.items() if not end.is_relative_to(part.trees[0])}
    shares: Counter[Path] = Counter()
    for path in (*part.files, *part.folders):
        place = next((ways_in[each] for each in (path, *path.parents) if each in ways_in), path)
        entry = next((each for each in (place, *place.parents) if folder.is_relative_to(each.parent)), place)
        if not folder.is_relative_to(entry):
            shares[entry] += 1 + part.files.get(path, 0) * MOST.files // MOST.size
    return shares.most_common(1)[0][0] if shares else folder
