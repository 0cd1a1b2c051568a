"""The errors that reach a user as a message instead of a traceback."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

PASSWORD = re.compile(r"(?i)(://[^\s:/@]*:)\S+(?=@)|(\b\w*password\s*=\s*)('[^']*'|[^\s&;]+)")


class TuneError(Exception):
    """Anything that evaltune has to say about why it stopped."""


class InputError(TuneError):
    """A mistake in what the user gave. Exit status 2."""


class RunError(TuneError):
    """The input was fine, but the work could not be done. Exit status 1."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them when none is near."""
    names = list(known)
    if nearest := difflib.get_close_matches(name, names, n=1, cutoff=0.5):
        return f"Did you mean '{nearest[0]}'?"
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:12])}{', ...' if len(names) > 12 else ''}."


def without_passwords(text: str) -> str:
    return PASSWORD.sub(lambda found: f"{found[1] or found[2]}***", text)


def shown(value: object) -> str:
    """A user's value, short enough to quote in a message."""
    text = without_passwords(repr(value))
    return text if len(text) <= 60 else text[:57] + "..."


def printable(text: str) -> str:
    """Another program's words, with no password and nothing that a terminal would obey."""
    return "".join(
        char if char.isprintable() or char in "\n\t" else repr(char)[1:-1] for char in without_passwords(text)
    )


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put the name of a file, key or option in front of any input error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
