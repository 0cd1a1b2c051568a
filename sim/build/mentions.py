"""The paths that a project's own commands, scripts and sources name."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from params.files import is_small_file
from params.marks.syntax import LANGUAGES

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
