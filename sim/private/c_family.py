"""C and C++. Each knob is a global that is read from the environment before any other is made."""

import json
from collections.abc import Sequence

from tree_sitter import Node

from params.marks.syntax import ancestors, name_in, text_of
from sim.private.rewriting import Constant, Recipe, Slot, Unit, dependants, keyword

# No header is included, because the bot's own pragmas and macros must come before any.
PRELUDE = """\
#ifndef EVALTUNE_SYMBOL
#define EVALTUNE_QUOTED(prefix) #prefix
#define EVALTUNE_SYMBOL(prefix, name) __asm__(EVALTUNE_QUOTED(prefix) name)
char *evaltune_text(const char *) EVALTUNE_SYMBOL(__USER_LABEL_PREFIX__, "getenv");
double evaltune_number(const char *, char **) EVALTUNE_SYMBOL(__USER_LABEL_PREFIX__, "strtod");
#endif
"""
NO_NARROWING = '#pragma GCC diagnostic ignored "-Wnarrowing"\n'
SOURCES = (".c", ".cc", ".cpp", ".cxx", ".c++")


def _reading(slot: Slot) -> tuple[str, str]:
    """Its type, and the expression for its value."""
    text = f'evaltune_text("{slot.variable}")'
    if slot.kind in ("text", "switch"):
        return ("const char *", text) if slot.kind == "text" else ("EVALTUNE_BOOL", f"*{text} == 't'")
    return f"__typeof__({slot.sample})", f"evaltune_number({text}, 0)"


def _begin(unit: Unit, definitions: str) -> None:
    guard, place = (
        f"EVALTUNE_{unit.slots[0].number}" if unit.slots else "EVALTUNE_NONE",
        json.dumps(str(unit.source.path)),
    )
    unit.put(0, 0, f"{PRELUDE}#ifndef {guard}\n#define {guard}\n{definitions}#endif\n#line 1 {place}\n")
    unit.fill_slots(lambda slot: slot.name)


def _declared_names(node: Node) -> list[str]:
    return [name for each in node.children_by_field_name("declarator") if (name := name_in(each))]


def _dependants(units: Sequence[Unit], *qualifiers: str) -> tuple[list[Constant], set[str]]:
    constants: list[Constant] = []
    for unit in units:
        constants += [
            (unit, node, [text_of(node.child_by_field_name("name"))])
            for node in unit.nodes("preproc_def", "preproc_function_def")
        ]
        for node in unit.nodes("declaration", "field_declaration", "function_definition"):
            if keyword(node, *(qualifiers[1:] if node.type == "function_definition" else qualifiers)):
                constants.append((unit, node, _declared_names(node)))
    found, names = dependants(constants)
    for unit in units:
        for node in unit.nodes("preproc_if", "preproc_elif"):  # there, the variable would silently count as 0
            if (condition := node.child_by_field_name("condition")) and unit.depends(condition, names):
                raise unit.refusal(node, "#if")
    return found, names


def _sources(paths: Sequence[str], units: Sequence[Unit]) -> list[str]:
    return [
        path
        for path, unit in zip(paths, units, strict=True)
        if unit.source.path.suffix.lower() in SOURCES and unit.is_listed
    ]


def cpp(units: Sequence[Unit], paths: Sequence[str]) -> Recipe:
    for unit in units:
        readings = [(slot.name, *_reading(slot)) for slot in unit.slots]
        _begin(
            unit,
            NO_NARROWING
            + "".join(f"static {kind} const {name} = {value};\n" for name, kind, value in readings).replace(
                "EVALTUNE_BOOL", "bool"
            ),
        )
    found, names = _dependants(units, "const", "constexpr", "consteval", "constinit")
    for unit, node, _ in found:
        in_class = node.type == "field_declaration" and keyword(node, "static") and not keyword(node, "inline")
        if word := keyword(node, "constexpr", "consteval", "constinit"):
            is_function = node.type == "function_definition"
            needed = "inline" if is_function else "const" * (text_of(word) == "constexpr")
            unit.replace(word, "" if keyword(node, needed) else needed)
        if in_class:
            unit.put(node.start_byte, node.start_byte, "inline ")
    for unit in units:
        for node in unit.nodes("static_assert_declaration", "if_statement"):
            if node.type != "if_statement" and unit.depends(node, names):
                unit.replace(node, "")
            elif (word := keyword(node, "constexpr")) and unit.depends(
                node.child_by_field_name("condition") or node, names
            ):
                unit.replace(word, "")
    return Recipe(
        ["g++", "-std=gnu++20", "-O2", "-pthread", "-w", *_sources(paths, units), "-o", "evaltune-bot"],
        ["./evaltune-bot"],
    )


def c(units: Sequence[Unit], paths: Sequence[str]) -> Recipe:
    """A global's initialiser must be constant in C, so one that depends on a knob is run again at start-up."""
    for unit in units:
        readings = [(slot.name, *_reading(slot)) for slot in unit.slots]
        variables = "".join(f"static {kind} {name};\n" for name, kind, _ in readings).replace("EVALTUNE_BOOL", "_Bool")
        body = "".join(f"{name} = {value}; " for name, _, value in readings)
        _begin(
            unit,
            variables
            + (
                f"__attribute__((constructor(101))) static void {readings[0][0]}_read(void) {{ {body}}}\n"
                if readings
                else ""
            ),
        )
    names, order = _dependants(units, "const")[1], 102
    for unit in units:
        for node in [node for node in unit.nodes("declaration") if unit.depends(node, names)]:
            if not any(each.type == "function_definition" for each in ancestors(node)):
                order = _initialise_at_start(unit, node, order)
            elif keyword(node, "const") and (word := keyword(node, "static")):
                unit.replace(word, "")
    return Recipe(["gcc", "-O2", "-w", *_sources(paths, units), "-o", "evaltune-bot", "-lm"], ["./evaltune-bot"])


def _initialise_at_start(unit: Unit, node: Node, order: int) -> int:
    steps = ""
    for each in node.children_by_field_name("declarator"):
        if value := each.child_by_field_name("value"):
            name, entries = name_in(each), [entry for entry in value.named_children if entry.type != "comment"]
            steps += (
                f"{{ __typeof__({name}) fresh = {unit.current(value)}; "
                f"__builtin_memcpy((void *)&{name}, &fresh, sizeof fresh); }} "
            )
            unsized = "[]" in text_of(each.child_by_field_name("declarator")).replace(" ", "")
            if unsized and (
                value.type != "initializer_list" or any(entry.type == "initializer_pair" for entry in entries)
            ):
                raise unit.refusal(node, "an array with no size")
            unit.replace(value, f"{{[{len(entries) - 1}] = {{0}}}}" if unsized else "{0}")
    if steps:
        if word := keyword(node, "const"):
            unit.replace(word, "")
        unit.put(
            node.end_byte,
            node.end_byte,
            f" __attribute__((constructor({order}))) static void evaltune_set_{order}(void) {{ {steps}}}",
        )
    return order + 1
