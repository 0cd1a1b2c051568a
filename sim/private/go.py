"""Go. A constant that depends on a knob becomes a variable, converted wherever the constant took its place's type."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from params.marks.syntax import ancestors, text_of
from sim.outside.building import run_build
from sim.outside.custody import scratch_folder
from sim.private.rewriting import Constant, Recipe, Slot, Unit, dependants

TYPES_PROGRAM = Path(__file__).with_name("constant_types.go")
READER = """package main

import (
	"os"
	"strconv"
)

func evaltuneText(name string) string { return os.Getenv(name) }

func evaltuneNumber(name string) float64 {
	number, _ := strconv.ParseFloat(os.Getenv(name), 64)
	return number
}
"""


def _variable(slot: Slot) -> str:
    number, text = f'evaltuneNumber("{slot.variable}")', f'evaltuneText("{slot.variable}")'
    value = {"float": number, "int": f"int({number})", "text": text, "switch": f'{text} == "true"'}[slot.kind]
    return f"var {slot.name} = {value}"


def _constant_types(units: Sequence[Unit]) -> list[tuple[int, int, int, str]]:
    """From Go's own type checker: the file, span and final type of each typed constant expression."""
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        shutil.copy(TYPES_PROGRAM, folder)
        for number, unit in enumerate(units):
            Path(folder, f"{number}.txt").write_bytes(unit.source.code)
        output = run_build(
            ["go", "run", TYPES_PROGRAM.name, *(f"{number}.txt" for number in range(len(units)))], Path(folder)
        )
    rows = [line.split() for line in output.splitlines()]
    return [
        (int(file), int(start), int(stop), kind)
        for file, start, stop, kind in (row for row in rows if len(row) == 4 and row[0].isdigit())
    ]


def go(units: Sequence[Unit], paths: Sequence[str]) -> Recipe:
    constants: list[Constant] = []
    for unit in units:
        unit.fill_slots(lambda slot: slot.name)
        unit.ending = "\n".join(map(_variable, unit.slots))
        constants += [
            (unit, node, [text_of(each) for each in node.children_by_field_name("name") if each.is_named])
            for node in unit.nodes("const_spec")
        ]
    found, names = dependants(constants)
    for file, start, stop, kind in _constant_types(units):
        node = units[file].root.descendant_for_byte_range(start, stop)
        if node and units[file].depends(node, names):
            units[file].put(start, start, f"{kind}(")
            units[file].put(stop, stop, ")")
    for unit, node, own in found:
        group, text = node.parent or node, unit.current(node)
        local = any(each.type == "block" for each in ancestors(node))
        unit.replace(node, "_ = 0")  # it keeps its place, which iota counts
        unit.put(group.end_byte, group.end_byte, f"; var {text}" + "".join(f"; _ = {name}" for name in own if local))
    return Recipe(
        ["go", "build", "-o", "evaltune-bot", *paths, reader := str(Path(paths[0]).with_name("evaltune_reader.go"))],
        ["./evaltune-bot"],
        {reader: READER},
    )
