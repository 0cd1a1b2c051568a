"""A language is a row of default commands."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from params.errors import InputError
from params.marks.syntax import LANGUAGES, ancestors, nodes_of, parsed, text_of
from sim.process.system import system

OUT, SOURCES, FIRST = "{out}", "{sources}", "{first}"  # a folder for what is made; the files to compile; the first
BOT = f"{OUT}/bot{system.PROGRAM_ENDING}"
HEADERS = (".h", ".hh", ".hpp", ".hxx")

Words = tuple[str, ...]


@dataclass(frozen=True)
class Language:
    name: str
    build: Words
    command: Words
    package: str  # Debian's, for its first program
    mention: str  # how one file names another that it brings in, given that one's {name} and {stem}
    hint: str = ""  # for a build that fails


CPP_FLAGS = ("-std=gnu++20", "-O2", "-pthread")
QUICK_JAVAC = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none")  # it runs for only a moment
IMPORTED = r"(?m)^.*\b(import|from|require|mod)\b.*\b{stem}\b"
INCLUDED = r"""#\s*include\s*["<]([^">]*/)?{name}[">]"""
ROWS = {
    "cpp": Language(
        "C++",
        ("g++", *CPP_FLAGS, SOURCES, "-o", BOT),
        (BOT,),
        "g++",
        INCLUDED,
    ),
    "c": Language("C", ("gcc", "-O2", "-w", SOURCES, "-o", BOT, "-lm"), (BOT,), "gcc", INCLUDED),
    "rust": Language(
        "Rust",
        ("rustc", "--edition=2021", "-O", "-A", "warnings", "--crate-name=bot", FIRST, "-o", BOT),
        (BOT,),
        "rustc",
        IMPORTED,
        'For a cargo project, say build = "cargo build --release" and its command in the [bot] of a tune.toml.',
    ),
    "java": Language(
        "Java",
        ("javac", *QUICK_JAVAC, "-encoding", "UTF-8", "-nowarn", "-sourcepath", "{root}", "-d", OUT, SOURCES),
        ("java", "-cp", OUT, "{main}"),
        "default-jdk",
        r"\b{stem}\b",
    ),
    "c_sharp": Language(
        "C#",
        ("mcs", "-optimize+", "-unsafe", "-warn:0", "-r:System.Numerics", f"-out:{OUT}/bot.exe", SOURCES),
        ("mono", f"{OUT}/bot.exe"),
        "mono-mcs",
        r"\b{stem}\b",
        'mcs knows C# only up to 7. For newer code, say build = "dotnet build -c Release -o out" and command = '
        '"dotnet out/NAME.dll" in the [bot] of a tune.toml.',
    ),
    "go": Language(
        "Go",
        ("go", "build", "-trimpath", "-o", BOT, SOURCES),
        (BOT,),
        "golang-go",
        r'"[^"\n]*/{folder}"',
        'For a package of several files, say build = "go build -o bot ." and command = "./bot" in the [bot] of a '
        "tune.toml.",
    ),
    "python": Language("Python", (), (system.PYTHON, FIRST), "python3", IMPORTED),
    "javascript": Language("JavaScript", (), ("node", FIRST), "nodejs", IMPORTED),
}


def language_key(paths: list[Path]) -> str | None:
    """A header may be C's or C++'s, so any other file decides."""
    return LANGUAGES.get(min(paths, key=lambda path: path.suffix.lower() in HEADERS).suffix.lower())


def suffixes_like(paths: list[Path]) -> set[str]:
    """Those of all the source files that these may be built with."""
    keys = {LANGUAGES.get(path.suffix.lower()) for path in paths}
    keys |= {"c", "cpp"} if keys & {"c", "cpp"} else set()
    return {path.suffix.lower() for path in paths} | {suffix for suffix, key in LANGUAGES.items() if key in keys}


def module_name(path: Path) -> str:
    return path.parent.name if path.stem in ("__init__", "mod", "index") else path.stem


def mentions(language: Language, code: bytes, other: Path) -> bool:
    names = {"name": other.name, "stem": module_name(other), "folder": other.parent.name}
    pattern = language.mention.format_map({key: re.escape(name) for key, name in names.items()})
    return bool(re.search(pattern.encode(errors="replace"), code))


def default_commands(
    language: Language, sources: Mapping[Path, bytes], listed: int, relative: Callable[[Path], str]
) -> tuple[Words, Words]:
    """The build and the command. The first `listed` of the sources are those that the user named."""
    paths = list(sources)
    # C# has no imports, so its compiler must be given every file.
    compiled = paths if language == ROWS["c_sharp"] else paths[:listed]
    fills = {
        SOURCES: [relative(path) for path in compiled if path.suffix.lower() not in HEADERS],
        FIRST: [relative(paths[0])],
    }
    if "{main}" in language.command:
        main, root = _java_main(sources)
        fills |= {"{main}": [main], "{root}": [relative(root)]}
    build, command = (
        tuple(part for word in words for part in fills.get(word, [word]))
        for words in (language.build, language.command)
    )
    return build, command


def _java_main(sources: Mapping[Path, bytes]) -> tuple[str, Path]:
    """The class that has the main method, and the folder at which packages start."""
    for path, code in sources.items():
        root = parsed(code, "java")
        for method in nodes_of(root, "java", '(method_declaration name: (_) @node (#eq? @node "main"))'):
            classes = [
                each.child_by_field_name("name") for each in ancestors(method) if each.type.endswith("_declaration")
            ]
            declared = nodes_of(root, "java", "(package_declaration [(identifier) (scoped_identifier)] @node)")
            package = text_of(declared[0]).split(".") if declared else []
            name = "$".join(map(text_of, reversed(classes[1:]))) or path.stem
            return ".".join([*package, name]), path.parents[min(len(package), len(path.parents) - 1)]
    raise InputError(f"{next(iter(sources)).name} has no main method. Add the file that has it to bot.source.")
