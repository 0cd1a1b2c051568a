"""What a mark's comment says: `tune: [NAME] [MIN..MAX] [log] [step=S] [choices=a,b] [-- help]`."""

import re
from typing import TypedDict

from params.errors import InputError, shown
from params.schema import Value

EXAMPLE = "double greed = 0.5;  // tune: greed 0.01..20 log"
NUMBER = r"[-+]?(?:0[xX][\da-fA-F_']+|(?:\d[\d_']*(?:\.\d[\d_']*)?|\.\d+)(?:[eE][-+]?\d+)?)"
_BOUND = rf"({NUMBER})(?:_?[iuf](?:8|16|32|64|size)|[fFL])?"
MARK = re.compile(r"(?://+|/\*+|#)\s*tune(?:\s*:(?P<words>.*)|\s*(?P<help> -- .*)?(?:\*/.*)?$)")
OPTION = re.compile(
    rf"[\s,\[\]]*(?:(?P<range>{_BOUND}\s*(?:\.\.[.=]?+|…|[:,\s])\s*{_BOUND})|(?P<key>min|max|step)\s*=\s*(?P<limit>{NUMBER})"
    r"|(?P<log>log)\b|choices\s*=\s*[\[({]?\s*(?P<choices>[^\s,\])}]+(?:\s*,\s*[^\s,\])}]+)*)\s*[)}]?|(?:name\s*=\s*)?(?P<name>[A-Za-z_][\w.-]*))[\s,\]]*"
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


def words_of(mark: re.Match[str]) -> str:
    return (mark["words"] or mark["help"] or "").split("*/")[0].rstrip()


def read_mark(words: str) -> tuple[str | None, KnobKeys]:
    """The name that it gives, and the rest."""
    text, _, help_text = f" {words}".partition(" -- ")
    keys, name = KnobKeys(help=help_text.strip()) if help_text.strip() else KnobKeys(), None
    position, text = 0, text.strip()
    while position < len(text):
        found = OPTION.match(text, position)
        if not found or (found["name"] and position):
            raise InputError(f"cannot read {shown(text[position:])} in the mark. Write it like: {EXAMPLE}")
        position, name = found.end(), name or found["name"]
        if keys.keys() & ({"min", "max"} if found["range"] else {found["key"], found["choices"] and "choices"}):
            raise InputError(
                f"{shown(text)} says one thing twice. Give one range, MIN..MAX, or list values as choices=8,16,32."
            )
        if found["range"]:
            keys["min"], keys["max"] = as_number(found[2]), as_number(found[3])
        elif found["key"]:
            keys[found["key"]] = as_number(found["limit"])  # type: ignore[literal-required]
        elif found["choices"]:
            options = [each.strip().strip("\"'") for each in found["choices"].split(",")]
            keys["choices"] = [as_number(each) if re.fullmatch(NUMBER, each) else each for each in options]
        elif found["log"]:
            keys["log"] = True
    return name, keys
