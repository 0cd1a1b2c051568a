"""Commands as users write them."""

import os
import shlex
import shutil
from pathlib import Path

from params.errors import InputError, shown
from sim.process.system import system

SHELL_OPERATORS = ("&&", "||", "|", ">", ">>", "<", ";", "2>&1")


def split_command(text: str, folder: Path, must_exist: bool = True) -> tuple[str, ...]:
    """A command's words, quoted as in a POSIX shell, though no shell runs it."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    lexer.escape = system.ESCAPE
    try:
        words = tuple(lexer)
    except ValueError as error:
        raise InputError(f"cannot split {shown(text)} into words: {error}. Balance its quotes.") from None
    if not words or "\0" in text:
        raise InputError("the command is empty or holds a NUL character. Name a program.")
    if operator := next((word for word in words if word in SHELL_OPERATORS), None):
        raise InputError(f"'{operator}' needs a shell, and commands run without one. Write: sh -c '...'")
    if must_exist:
        check_executable(words[0], folder)
    return words


def check_executable(program: str, folder: Path) -> None:
    is_path = bool(os.path.dirname(program))
    if shutil.which(str(system.program_file(folder.resolve() / program)) if is_path else program):
        return
    if (folder / program).is_file():
        fix = f"Run chmod +x {shlex.quote(program)}." if is_path else f"Write it as ./{program}."
        raise InputError(f"{shown(program)} is there, but cannot be run. {fix}")
    raise InputError(f"there is no program {shown(program)}. Build or install it, or correct the path.")
