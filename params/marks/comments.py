"""What a mark's comment says: `tune: [NAME] [MIN..MAX] [log] [step=S] [choices=a,b] [at=1,3] [-- help]`.

`tune-clock [at=2] [-- help]` marks a time limit instead.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict, TypeVar, cast

from params.errors import InputError, shown
from params.schema import Value

Item = TypeVar("Item")

EXAMPLE = "double greed = 0.5;  // tune: greed 0.01..20 log"
NUMBER = r"[-+]?(?:0[xX][\da-fA-F_']+|(?:\d[\d_']*(?:\.\d[\d_']*)?|\.\d+)(?:[eE][-+]?\d+)?)"
_BOUND = rf"({NUMBER})(?:_?[iuf](?:8|16|32|64|size)|[fFL])?"
OPENER = r"(?://+!?|/\*+|\#+|--+|;+|%+|\(\*)"
MARK = re.compile(rf"(?i){OPENER}\s*tune(?:\s*:(?P<words>.*)|(?P<bare>\s+--\s.*)?\s*(?:\*[/)].*)?$)")
CLOCK = "tune-clock"  # the name that such a mark is read with
CLOCK_MARK = re.compile(rf"(?i){OPENER}\s*tune\s*[-_ \u2010-\u2015]\s*clock\b\s*:?(?P<words>.*)")
# A comment that starts with the word or with its letters in another order, or that has `tune:` further on.
NEAR_MARK = re.compile(rf"(?i){OPENER}[\s@\[(<{{]*(?:tune|tnue|tuen|utne)(?![a-z_])|\btune:")
OPTION = re.compile(
    rf"[\s,\[\]]*(?:(?P<range>{_BOUND}\s*(?:\.\.[.=]?+|…|[:,\s])\s*{_BOUND})|(?P<key>min|max|step)\s*=\s*(?P<limit>{NUMBER})"
    r"|at\s*=\s*(?P<at>\d+(?:\s*,\s*\d+)*(?![\d.]))|(?P<log>log)\b|choices\s*=\s*[\[({]?\s*(?P<choices>[^\s,\])}]+(?:\s*,\s*[^\s,\])}]+)*)\s*[)}]?|(?:name\s*=\s*)?(?P<name>[A-Za-z_][\w.-]*))[\s,\]]*"
)


class KnobKeys(TypedDict, total=False):
    """As in the `[params]` of a tune.toml."""

    default: Value
    min: float
    max: float
    step: float
    log: bool
    choices: list[Value]
    help: str


def as_number(text: str) -> int | float:
    text = re.sub("[_']", "", text)
    return int(text, 16) if "x" in text.lower() else float(text) if re.search("[.eEn]", text) else int(text)


@dataclass(frozen=True)
class Comment:
    name: str | None
    keys: KnobKeys
    at: tuple[int, ...]  # which of its line's numbers it means, from 1; none for all


def words_in(comment: str, is_alone: bool) -> str | None:
    """What follows `tune:`, or None if the comment is no mark. `is_alone`: there is no code before it on its line."""
    comment = re.sub(r"\s", " ", comment).replace("\uff1a", ":").rstrip()  # as an input method may type them
    clock = CLOCK_MARK.search(comment)
    if clock and not (is_alone and clock.start()):
        return f"{CLOCK} " + re.split(r"\*[/)]", clock["words"])[0].strip()
    mark = MARK.search(comment)
    if mark and not (is_alone and mark.start()):  # that would be a marked line that is commented out
        return re.split(r"\*[/)]", mark["words"] or mark["bare"] or "")[0].strip()
    is_near = re.match(rf"(?i){OPENER}\s*tune\W*(begin|end)\b", comment) if is_alone else NEAR_MARK.search(comment)
    if is_near:
        raise InputError(f"{shown(comment)} is nearly a mark. Reword it, or write it like: {EXAMPLE}")
    return None


def read_mark(words: str) -> Comment:
    text, _, help_text = f" {words}".partition(" -- ")
    keys = KnobKeys(help=help_text.strip()) if help_text.strip() else KnobKeys()
    name: str | None = None
    at: tuple[int, ...] = ()
    text = text.strip()
    position = 0
    while position < len(text):
        found = OPTION.match(text, position)
        if not found or (found["name"] and position):
            raise InputError(f"cannot read {shown(text[position:])} in the mark. Write it like: {EXAMPLE}")
        position = found.end()
        name = name or found["name"]
        more = _keys_of(found)
        if keys.keys() & more.keys() or (at and found["at"]):
            raise InputError(
                f"{shown(text)} says one thing twice. Give one range, MIN..MAX, or list values as choices=8,16,32."
            )
        keys |= more
        at = tuple(map(int, found["at"].split(","))) if found["at"] else at
    if name == CLOCK and keys.keys() - {"help"}:
        raise InputError(f"a clock is no knob, so it has no range or choices. Write just: {CLOCK}")
    return Comment(name, keys, at)


def _keys_of(option: re.Match[str]) -> KnobKeys:
    if option["range"]:
        return KnobKeys(min=as_number(option[2]), max=as_number(option[3]))
    if option["key"]:
        return cast(KnobKeys, {option["key"]: as_number(option["limit"])})
    if option["choices"]:
        choices = [each.strip().strip("\"'") for each in option["choices"].split(",")]
        return KnobKeys(choices=[as_number(each) if re.fullmatch(NUMBER, each) else each for each in choices])
    return KnobKeys(log=True) if option["log"] else KnobKeys()


def picked(numbers: Sequence[Item], at: Sequence[int]) -> list[Item]:
    if not all(1 <= place <= len(numbers) for place in at):
        raise InputError(f"at= counts from 1, and the last number that this mark can pick is number {len(numbers)}.")
    return [number for place, number in enumerate(numbers, 1) if place in at or not at]


def limits_among(numbers: Sequence[Item], at: Sequence[int]) -> list[Item]:
    """Of the numbers on a clock's line. In `1000 * 95`, dividing both would be wrong."""
    if not numbers:
        raise InputError(f"{CLOCK} marks one number, and this line has none. Put it on the line that gives the limit.")
    if len(numbers) > 1 and not at:
        raise InputError(
            f"{CLOCK} marks one number, and this line has {len(numbers)}. Pick the time limit with {CLOCK} at=1, or "
            "several that are each a limit with at=1,2."
        )
    return picked(numbers, at)
