"""Python and JavaScript. Each knob is a global that is set before the bot's own first line."""

import json
from collections.abc import Sequence

from sim.private.rewriting import Recipe, Slot, Unit

PYTHON_VALUES = {"int": "int({})", "float": "float({})", "switch": '{} == "true"', "text": "{}"}
JAVASCRIPT_VALUES = {"int": "Number({})", "float": "Number({})", "switch": '{} === "true"', "text": "{}"}
# It runs under the user's own file name, so that tracebacks and paths beside `__file__` are theirs.
PYTHON_LAUNCHER = """\
import builtins, os, sys
{values}
with open(__file__ + ".marked", "rb") as file:
    code = compile(file.read(), {path!r}, "exec")
sys.argv[0] = __file__ = {path!r}
sys.path.insert(1, os.path.dirname(__file__))
del builtins, os, sys, file
exec(globals().pop("code"))
"""


def python(units: Sequence[Unit], paths: Sequence[str]) -> Recipe:
    slots = [slot for unit in units for slot in unit.slots]
    for unit in units:
        unit.fill_slots(lambda slot: f"({slot.name})")
    values = "\n".join(
        f"builtins.{slot.name} = {PYTHON_VALUES[slot.kind].format(f'os.environ[{slot.variable!r}]')}" for slot in slots
    )
    launcher = PYTHON_LAUNCHER.format(values=values, path=str(units[0].source.path.resolve()))
    files = {paths[0]: launcher, f"{paths[0]}.marked": units[0].code().decode(errors="surrogateescape")}
    check = "import sys; compile(open(sys.argv[1], 'rb').read(), sys.argv[2], 'exec')"
    return Recipe(
        ["python3", "-c", check, f"{paths[0]}.marked", str(units[0].source.path)], ["python3", paths[0]], files
    )


def _constant(slot: Slot) -> str:
    text = f"globalThis.process.env[{json.dumps(slot.variable)}]"
    form = "BigInt({})" if slot.kind == "int" and slot.sample.endswith("n") else JAVASCRIPT_VALUES[slot.kind]
    return f"const {slot.name} = {form.format(text)}; "


def javascript(units: Sequence[Unit], paths: Sequence[str]) -> Recipe:
    for unit in (unit for unit in units if unit.slots):
        # A directive such as "use strict" counts only if it comes first.
        first = next(
            node
            for node in unit.root.named_children
            if node.type not in ("comment", "hash_bang_line")
            and [each.type for each in node.named_children] != ["string"]
        )
        unit.put(first.start_byte, first.start_byte, "".join(map(_constant, unit.slots)))
        unit.fill_slots(lambda slot: slot.name)
    return Recipe(["node", "--check", paths[0]], ["node", paths[0]])
