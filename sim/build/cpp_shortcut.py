"""For C++: one build that reads its values at start-up, where a plain build costs more than dozens of games.

It can be another program: constants become variables, and are set in another order. So it serves the search alone.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from tree_sitter import Node

from params.formats import variable_name
from params.marks.literals import Mark
from params.marks.source import Edit, SourceFile, edited
from params.marks.syntax import name_in, nodes_of, parsed, text_of
from params.schema import Values

# No header is included, because the bot's own pragmas and macros must come before any.
PRELUDE = """\
#ifndef EVALTUNE_SYMBOL
#define EVALTUNE_QUOTED(prefix) #prefix
#define EVALTUNE_SYMBOL(prefix, name) __asm__(EVALTUNE_QUOTED(prefix) name)
char *evaltune_text(const char *) EVALTUNE_SYMBOL(__USER_LABEL_PREFIX__, "getenv");
double evaltune_number(const char *, char **) EVALTUNE_SYMBOL(__USER_LABEL_PREFIX__, "strtod");
#pragma GCC diagnostic ignored "-Wnarrowing"
#endif
"""
DECLARATIONS = "[(declaration) (field_declaration) (function_definition) (preproc_def) (preproc_function_def)] @node"
COMPILE_TIME = ("constexpr", "consteval", "constinit")


@dataclass(eq=False)
class _Constant:
    """A macro or a declaration that the compiler evaluates."""

    path: Path
    node: Node
    names: set[str]
    uses: set[str]


def _keyword(node: Node, *words: str) -> Node | None:
    return next((child for child in node.children if text_of(child) in words), None)


def _words(node: Node | None) -> set[str]:
    return set(re.findall(r"\w+", text_of(node)))


def _constant(path: Path, node: Node) -> _Constant | None:
    if node.type.startswith("preproc"):
        return _Constant(
            path, node, _words(node.child_by_field_name("name")), _words(node.child_by_field_name("value"))
        )
    if not _keyword(node, *COMPILE_TIME) and (node.type == "function_definition" or not _keyword(node, "const")):
        return None
    return _Constant(
        path, node, {name_in(each) or "" for each in node.children_by_field_name("declarator")}, _words(node)
    )


def _as_variable(node: Node) -> list[Edit]:
    edits = []
    word = _keyword(node, *COMPILE_TIME)
    if word:
        needed = "inline" if node.type == "function_definition" else "const" if text_of(word) == "constexpr" else ""
        edits.append((word.start_byte, word.end_byte, b"" if _keyword(node, needed) else needed.encode()))
    if node.type == "field_declaration" and _keyword(node, "static") and not _keyword(node, "inline"):
        edits.append((node.start_byte, node.start_byte, b"inline "))
    return edits


def _definition(name: str, mark: Mark) -> str:
    text = f'evaltune_text("{variable_name(mark.name)}")'
    if mark.literal.is_text:
        kind, value = "const char *", text
    elif mark.literal.is_switch:
        kind, value = "bool", f"*{text} == 't'"
    else:
        kind = f"__typeof__({mark.literal.text})"
        value = f"evaltune_number({text}, 0)"
        kind = "double" if mark.literal.is_fractional and not mark.literal.looks_fractional else kind
    return f"#ifndef HAS_{name}\n#define HAS_{name}\nstatic {kind} const {name} = {value};\n#endif\n"


def reading_at_start_up(
    sources: Mapping[Path, SourceFile], free: Collection[str], values: Values
) -> dict[Path, bytes] | None:
    """The files, with the `free` knobs as variables, and these `values` for the others.

    None if the preprocessor would take a variable for 0.
    """
    codes, preludes = {}, {}
    variables: set[str] = set()
    for path, source in sources.items():
        marks = [mark for mark in source.marks if mark.name in free]
        named = [(f"evaltune_{place}", mark) for place, mark in enumerate(marks, len(variables))]
        variables.update(name for name, _ in named)
        as_names = [(mark.literal.start, mark.literal.stop, name.encode()) for name, mark in named]
        codes[path] = edited(source.code, [*as_names, *source.edits(values, force=True)])
        preludes[path] = PRELUDE + "".join(_definition(name, mark) for name, mark in named) if named else ""
    roots = {path: parsed(code, "cpp") for path, code in codes.items()}
    found = (_constant(path, node) for path, root in roots.items() for node in nodes_of(root, "cpp", DECLARATIONS))
    constants = set(filter(None, found))
    edits: dict[Path, list[Edit]] = {path: [] for path in codes}
    while dependent := {each for each in constants if each.uses & variables}:
        constants -= dependent
        for each in dependent:
            variables |= each.names
            edits[each.path] += _as_variable(each.node)
    for path, root in roots.items():
        conditions = nodes_of(root, "cpp", "[(preproc_if condition: (_) @node) (preproc_elif condition: (_) @node)]")
        if any(_words(condition) & variables for condition in conditions):
            return None
        checks = nodes_of(root, "cpp", '[(static_assert_declaration) @node (if_statement "constexpr" @node)]')
        for node in checks:
            tested = node.next_sibling if node.type == "constexpr" else node
            edits[path] += [(node.start_byte, node.end_byte, b"")] if _words(tested) & variables else []
    return {
        path: preludes[path].encode() + edited(code, edits[path]).removeprefix(b"\xef\xbb\xbf")
        for path, code in codes.items()
    }
