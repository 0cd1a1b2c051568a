"""Finding a game's result in what its referee or scorer printed."""

import contextlib
import json
import math
import re
from dataclasses import dataclass, field
from itertools import takewhile

from params.errors import InputError, shown
from sim.process.program import ProgramError

NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,_' \u00a0\u202f])\d{3}(\1\d{3})*(\.\d+)?(?![.,]?\d)")  # such as 1 234 567
GOES_ON = re.compile(r"\d|[.,_']\d|[eE][-+]?\d|[ \u00a0\u202f]\d{3}(?!\w)")  # after what was taken for a whole number
USUAL_SCORE = re.compile(r"(?im)^[^\w\n]*(?:final |total )?score\s*=\s*(\S+)")


def score_pattern(text: str | None) -> re.Pattern[str]:
    try:
        pattern = re.compile(text, re.MULTILINE) if text else USUAL_SCORE
    except re.error as error:
        raise InputError(
            f"match.score is not a regular expression ({error}). Write it like 'Score = (\\S+)'."
        ) from None
    if pattern.groups != 1 and "score" not in pattern.groupindex:
        raise InputError("match.score needs one pair of brackets, round the number. Write it like 'Score = (\\S+)'.")
    return pattern


def labelled_score(pattern: re.Pattern[str], *streams: str) -> float | None:
    """The last that the first such stream has."""
    group = pattern.groupindex.get("score", 1)
    for stream in streams:
        if matches := list(pattern.finditer(stream)):
            return _whole_score(stream, *matches[-1].span(group))
    return None


def _whole_score(stream: str, start: int, stop: int) -> float:
    """A number that cannot be read for certain stops the run, because it would be no failure of the bot's."""
    grouped = GROUPED.match(stream, start)
    if grouped and not stream[grouped.end() : stop].strip(".,;"):
        return float(grouped[0].replace(grouped[1], ""))
    text = stream[start:stop].rstrip(".,;")
    if not re.fullmatch(r"[-+]?\.?\d[-+.,_'\deE]*", text):
        raise ProgramError(f"gave {text[:40]!r} as the score, which is not a number")
    is_cut = GOES_ON.match(stream, start + len(text)) or re.search(r"\d[.,]?$", stream[max(0, start - 2) : start])
    if is_cut or not NUMBER.fullmatch(text):
        line = stream[:start].rpartition("\n")[2] + stream[start:].partition("\n")[0]
        raise InputError(
            f"The score in {shown(line.strip())} could be read in more than one way. Print it like 1234.5, and have "
            "match.score, if there is one, take the whole number."
        )
    if not _is_number(text):
        raise ProgramError(f"gave {text[:40]!r} as the score, which is not finite")
    return float(text)


def lone_number(text: str) -> float | None:
    text = text.strip()
    is_numeric = GROUPED.fullmatch(text) or re.fullmatch(r"[-+]?\.?\d[-+.,_'\deE]*", text)
    return _whole_score(text, 0, len(text)) if is_numeric else None


def _is_number(word: str) -> bool:
    return bool(NUMBER.fullmatch(word)) and math.isfinite(float(word))


@dataclass
class Run:
    """Numbers on lines that follow one another."""

    line: int
    after: str  # the text since the run before
    numbers: list[float] = field(default_factory=list)


def _runs(lines: list[str], with_text: bool) -> list[Run]:
    """`with_text`: a line may go on with words after its numbers."""
    runs = [Run(1, "")]
    for number, line in enumerate(lines, 1):
        words = line.split()
        numbers = list(takewhile(_is_number, words))
        if len(numbers) == len(words) or with_text:
            runs[-1].numbers += map(float, numbers)
        if len(numbers) < len(words):
            runs.append(Run(number + 1, line if runs[-1].numbers else runs[-1].after + line))
    return runs


def read_result(output: str, seats: int, score_line: int | None = None) -> tuple[list[float], list[bool]]:
    """Each seat's score, and whether it failed. `score_line` counts from 1, or from -1 at the end."""
    for opening in list(re.finditer(r"^\s*?[\[{]", output, re.MULTILINE))[-200:] if '"ranks"' in output else []:
        with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
            return _ranked(json.JSONDecoder().raw_decode(output, opening.end() - 1)[0], seats)
    lines = output.rstrip().splitlines()
    if score_line:
        runs = _runs(lines[score_line - (score_line > 0) :], with_text=True)[:1]
    else:
        runs = _runs(lines, with_text=False)
        if all(len(run.numbers) < seats for run in runs):
            runs = _runs(lines, with_text=True)
    long = [run for run in runs if len(run.numbers) >= seats]
    if not long:
        raise ProgramError(f"printed neither {seats} scores nor JSON with {seats} ranks, but {output.strip()[-120:]!r}")
    first_line = next(line.strip() for line in lines[long[0].line - 1 :] if line.strip())
    if not score_line and len(long[0].numbers) > seats and GROUPED.fullmatch(first_line):
        raise InputError(
            f"The referee's line {shown(first_line)} could be one score or several. Print scores without spaces in "
            f"them, or if these are several, say score_line = {long[0].line} in [match]."
        )
    # What follows the scores is usually the game's data, as key=value.
    if (
        len(long) > 1
        and long[-1] is runs[-1]
        and len(long[-1].numbers) == seats
        and not any("=" in run.after for run in runs[runs.index(long[0]) + 1 :])
    ):
        raise ProgramError(
            f"printed several runs of numbers that could be the scores, at lines {long[0].line} and {long[-1].line}. "
            f"Choose in [match]: score_line = {long[0].line} for the first, or score_line = "
            f"{long[-1].line - len(lines) - 1} "
            "for the last"
        )
    return long[0].numbers[:seats], [score < 0 for score in long[0].numbers[:seats]]


Ranks = dict[str, list[float]]


def _ranked(document: Ranks | list[Ranks], seats: int) -> tuple[list[float], list[bool]]:
    """psyleague allows a list of games. Their ranks add up to one result."""
    scores, failed = [0.0] * seats, [False] * seats
    for game in (document or [{}]) if isinstance(document, list) else [document]:
        ranks = game["ranks"]
        errors = game.get("errors") or [0] * seats
        for seat, rank, error in zip(range(seats), ranks, errors, strict=True):
            if not math.isfinite(rank):
                raise ValueError(rank)
            scores[seat] = scores[seat] - rank
            failed[seat] = failed[seat] or bool(error)
    return scores, failed
