"""Java and C#. Knobs are read-only statics of a class at the end of the file, which the runtime treats as constants."""

import re
from collections.abc import Sequence

from params.errors import InputError
from params.marks.syntax import ancestors, text_of
from sim.private.rewriting import Constant, Recipe, Slot, Unit, dependants, keyword

SUFFIX_TYPES = {"f": "float", "d": "double", "m": "decimal", "l": "long", "u": "uint", "ul": "ulong", "lu": "ulong"}


def _type(slot: Slot) -> str:
    """A constant fits a narrower type by itself, where a variable has to be of that type."""
    if narrow := re.search(r"\b(s?byte|u?short|uint|ulong)\b", slot.mark.literal.declared):
        return narrow[0]
    suffix = re.sub(r"[\d._]", "", slot.sample).lower()
    return SUFFIX_TYPES.get(suffix, "double" if slot.kind == "float" else "int")


def _add_class(unit: Unit, opening: str, fields: Sequence[str]) -> None:
    if unit.slots:
        name = f"Evaltune{unit.slots[0].number}"
        unit.fill_slots(lambda slot: f"{name}.{slot.name}")
        unit.ending = "\n".join([f"{opening} {name} {{", *fields, "}"])


def _java_field(slot: Slot) -> str:
    text = f'System.getenv("{slot.variable}")'
    if slot.kind in ("text", "switch"):
        kind, value = ("String", text) if slot.kind == "text" else ("boolean", f'{text}.equals("true")')
    else:
        kind, value = _type(slot), f"({_type(slot)}) Double.parseDouble({text})"
    return f"static final {kind} {slot.name} = {value};"


def java(units: Sequence[Unit], paths: Sequence[str]) -> Recipe:
    mains = []
    for unit in units:
        _add_class(unit, "final class", list(map(_java_field, unit.slots)))
        package = [text_of(node.named_children[-1]) for node in unit.nodes("package_declaration")]
        for node in unit.nodes("method_declaration"):
            if text_of(node.child_by_field_name("name")) == "main":
                classes = [
                    text_of(each.child_by_field_name("name"))
                    for each in ancestors(node)
                    if each.type.endswith("_declaration")
                ]
                mains.append(".".join([*package, "$".join(reversed(classes))]))
    if not mains:
        raise InputError(f"{units[0].source.path} has no main method. Add the file that has it to bot.source.")
    return Recipe(
        ["javac", "-encoding", "UTF-8", "-nowarn", "-d", "evaltune-classes", *paths],
        ["java", "-cp", "evaltune-classes", mains[0]],
    )


def _c_sharp_field(slot: Slot) -> str:
    text = f'System.Environment.GetEnvironmentVariable("{slot.variable}")'
    if slot.kind in ("text", "switch"):
        kind, value = ("string", text) if slot.kind == "text" else ("bool", f'{text} == "true"')
    else:
        kind, value = (
            _type(slot),
            f"({_type(slot)}) double.Parse({text}, System.Globalization.CultureInfo.InvariantCulture)",
        )
    return f"public static readonly {kind} {slot.name} = {value};"


def c_sharp(units: Sequence[Unit], paths: Sequence[str]) -> Recipe:
    constants: list[Constant] = []
    for unit in units:
        _add_class(unit, "static class", list(map(_c_sharp_field, unit.slots)))
        for node in filter(
            lambda node: keyword(node, "const"), unit.nodes("field_declaration", "local_declaration_statement")
        ):
            declarators = [
                each for part in node.children for each in part.children if each.type == "variable_declarator"
            ]
            constants.append((unit, node, [text_of(each.children[0]) for each in declarators]))
    for unit, node, _ in dependants(constants)[0]:
        if node.type != "field_declaration":
            unit.replace(keyword(node, "const") or node, "")
            continue
        # A property, because a read-only field would still be 0 for the fields above it.
        declaration = next(each for each in node.children if each.type == "variable_declaration")
        access = " ".join(
            text_of(each) for each in node.children if each.type == "modifier" and text_of(each) != "const"
        )
        kind = text_of(declaration.child_by_field_name("type"))
        pairs = [
            unit.current(each).partition("=") for each in declaration.children if each.type == "variable_declarator"
        ]
        unit.replace(
            node, " ".join(f"{access} static {kind} {name} {{ get {{ return {value}; }} }}" for name, _, value in pairs)
        )
    return Recipe(
        ["mcs", "-optimize+", "-unsafe", "-warn:0", "-r:System.Numerics", "-out:evaltune-bot.exe", *paths],
        ["mono", "evaltune-bot.exe"],
    )
