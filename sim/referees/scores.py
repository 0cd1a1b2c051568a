"""Finding a game's result in what its referee or scorer printed."""

import contextlib
import json
import math
import re
from itertools import islice, takewhile
from typing import NamedTuple

from params.errors import InputError, RunError, shown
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


class Reading(NamedTuple):
    """A place where the scores could be."""

    first: int  # of its lines, from 0
    last: int
    scores: list[float]
    is_bare: bool  # its lines have nothing else


def _leading_numbers(line: str) -> list[float]:
    return list(map(float, takewhile(_is_number, line.split())))


def _scores_from(lines: list[str], first: int, seats: int) -> Reading | None:
    """Numbers that follow one another. The last line may go on with more."""
    scores: list[float] = []
    for last in range(first, len(lines)):
        numbers = _leading_numbers(lines[last])
        scores += numbers
        has_words = len(numbers) < len(lines[last].split())
        if len(scores) >= seats:
            return Reading(first, last, scores[:seats], len(scores) == seats and not has_words)
        if has_words:
            break
    return None


def _readings(lines: list[str], seats: int) -> list[Reading]:
    """After the first, one that takes several lines counts only if they have nothing else."""
    starts = (place for place, line in enumerate(lines) if _leading_numbers(line))
    found = list(filter(None, (_scores_from(lines, first, seats) for first in starts)))
    return found[:1] + [each for each in found[1:] if each.is_bare or each.first == each.last]


def _is_brutaltesters(reading: Reading, lines: list[str]) -> bool:
    """Its referees print the scores, and then the game's data, which starts as key=value and may be anything."""
    following = next(filter(str.strip, islice(lines, reading.last + 1, None)), "")
    return reading.is_bare and "=" in following and not _leading_numbers(following)


def _only_reading(lines: list[str], seats: int) -> Reading | None:
    readings = _readings(lines, seats)
    if not readings:
        return None
    first, *later = readings
    _refuse_grouped_digits(first, lines)
    if _is_brutaltesters(first, lines):
        later = [each for each in later if "=" in lines[each.last] or _is_brutaltesters(each, lines)]
    if any(each.scores != first.scores for each in later):
        last = later[-1].first
        raise RunError(
            f"The referee's output could be read in more than one way: the scores could be at line {first.first + 1}, "
            f"{shown(lines[first.first])}, or at line {last + 1}, {shown(lines[last])}. In the [match] of a tune.toml, "
            f"say score_line = {first.first + 1} for the first, or score_line = {last - len(lines)} for the last."
        )
    return first


def read_result(output: str, seats: int, score_line: int | None = None) -> tuple[list[float], list[bool]]:
    """Each seat's score, and whether it failed. `score_line` counts from 1, or from -1 at the end."""
    for opening in list(re.finditer(r"^\s*?[\[{]", output, re.MULTILINE))[-200:] if '"ranks"' in output else []:
        with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
            return _ranked(json.JSONDecoder().raw_decode(output, opening.end() - 1)[0], seats)
    lines = output.rstrip().splitlines()
    if score_line:
        found = _scores_from(lines[score_line - 1 if score_line > 0 else score_line :], 0, seats)
    else:
        found = _only_reading(lines, seats)
    if not found:
        raise ProgramError(f"printed neither {seats} scores nor JSON with {seats} ranks, but {output.strip()[-120:]!r}")
    return found.scores, [score < 0 for score in found.scores]


def _refuse_grouped_digits(first: Reading, lines: list[str]) -> None:
    line = lines[first.first].strip()
    has_more = not first.is_bare or any(map(_leading_numbers, lines[first.last + 1 : first.last + 2]))
    if has_more and GROUPED.fullmatch(line):
        raise InputError(
            f"The referee's line {shown(line)} could be one score or several. Print scores without spaces in "
            f"them, or if these are several, say score_line = {first.first + 1} in [match]."
        )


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
