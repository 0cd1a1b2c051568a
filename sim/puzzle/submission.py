"""The depth-first bot as one C++ file for the contest."""

import re
from pathlib import Path

from params.errors import InputError
from params.formats import literal
from params.puzzle import EVAL_SCHEMA
from params.schema import Knob, Value, Values
from sim.puzzle.records import EFFORTS

TEMPLATE = Path(__file__).with_name("submission.cpp")
TYPES = {"float": "double", "int": "int", "switch": "bool"}


def _declaration(knob: Knob, value: Value) -> str:
    """A held knob has no mark, so that a search of the file leaves it alone too."""
    code = f"const {TYPES[knob.kind]} {knob.name} = {literal(value, 'cpp')};"
    if knob.held:
        return f"{code:44}// {knob.help}"
    wide = knob.reaching(value)
    span = f" {wide.low:.15g}..{wide.high:.15g}{' log' * knob.log}" if knob.numeric else ""
    return f"{code:44}// tune: {knob.name}{span} -- {knob.help}"


def submission(values: Values) -> str:
    template = TEMPLATE.read_text("utf-8")
    values = EVAL_SCHEMA.completed(values)
    words = set(re.findall(r"\w+", re.sub("//.*", "", template)))
    for name in (name for name, value in values.items() if value and name not in words):
        raise InputError(f"The C++ bot has no term for {name}, so it would play other moves. Add it to {TEMPLATE}.")
    knobs = [_declaration(knob, values[knob.name]) for knob in EVAL_SCHEMA if knob.name in words]
    return template.replace("@KNOBS@", "\n".join(knobs)).replace("@POSITIONS@", str(EFFORTS["contest"].positions))
