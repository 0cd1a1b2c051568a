"""The depth-first bot as one C++ file for the contest."""

import re
from pathlib import Path

from params.errors import InputError
from params.formats import literal
from params.puzzle import EVAL_SCHEMA
from params.schema import Knob, Value, Values, as_text
from sim.puzzle.notation import MOVE_COUNT
from sim.puzzle.records import EFFORTS

TEMPLATE = Path(__file__).with_name("submission.cpp")
TIMELY_POSITIONS = 60_000  # a turn: about a third of the 100 ms allowed, on a machine of today
TYPES = {"float": "double", "int": "int", "switch": "bool"}


def _declaration(knob: Knob, value: Value) -> str:
    """A held knob has no mark, so that a search of the file leaves it alone too."""
    code = f"const {TYPES[knob.kind]} {knob.name} = {literal(value, 'cpp')};"
    if knob.held:
        return f"{code:44}// {knob.help}"
    wide = knob.reaching(value)
    span = f" {wide.low:.15g}..{wide.high:.15g}{(' log' if knob.log else '')}" if knob.numeric else ""
    return f"{code:44}// tune: {knob.name}{span} -- {knob.help}"


def _refuse_if_late(values: Values) -> None:
    """The built-in bot evaluates four grids at a time, so it has time for searches that plain C++ has not."""
    columns = int(values["opening_last_column"]) - int(values["opening_first_column"]) + 1
    positions = {
        "search_depth": MOVE_COUNT ** int(values["search_depth"]),
        "opening_depth": (4 * columns - 2) ** int(values["opening_depth"]) if values["opening_turns"] else 0,
        "prune_random": EFFORTS["contest"].positions if values["prune_random"] else 0,
    }
    for name, count in positions.items():
        if count > TIMELY_POSITIONS:
            raise InputError(
                f"With {name} = {as_text(values[name])}, the C++ bot would be too slow for the contest's 100 ms a "
                "turn. Start a study from these values, and --set it lower or off."
            )


def submission(values: Values) -> str:
    values = EVAL_SCHEMA.completed(values)
    _refuse_if_late(values)
    return source(values)


def source(values: Values) -> str:
    template = TEMPLATE.read_text("utf-8")
    words = set(re.findall(r"\w+", re.sub("//.*", "", template)))
    for name in (name for name, value in values.items() if value and name not in words):
        raise InputError(f"The C++ bot has no term for {name}, so it would play other moves. Add it to {TEMPLATE}.")
    knobs = [_declaration(knob, values[knob.name]) for knob in EVAL_SCHEMA if knob.name in words]
    return template.replace("@KNOBS@", "\n".join(knobs)).replace("@POSITIONS@", str(EFFORTS["contest"].positions))
