"""For Rust: one build that reads its values when it first needs them.

A constant that depends on one becomes a function. That is another program, so it serves the search alone.
"""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from tree_sitter import Node

from params.formats import variable_name
from params.marks.literals import Mark
from params.marks.source import Edit, SourceFile, edited
from params.marks.syntax import ancestors, nodes_of, parsed, text_of
from params.schema import Values

MARKER = "EVALTUNE_BITS"
# The literal stays, to give the value its type. Atomics, and not OnceLock, so that an old compiler builds it too.
READING = (
    "({{ use std::sync::atomic::{{AtomicU64, Ordering::Relaxed}}; "
    "static EVALTUNE_BITS: AtomicU64 = AtomicU64::new(!0); "
    'if EVALTUNE_BITS.load(Relaxed) == !0 {{ let text = std::env::var("{variable}").unwrap(); '
    'EVALTUNE_BITS.store(text.parse::<f64>().unwrap_or((text == "true") as u8 as f64).to_bits(), Relaxed) }} '
    "#[allow(unused_assignments)] let mut value = {literal}; "
    "value = f64::from_bits(EVALTUNE_BITS.load(Relaxed)) {conversion}; value }})"
)
BEFORE_VALUE = (
    "() -> &'static {kind} {{ use std::sync::atomic::{{AtomicPtr, Ordering::*}}; "
    "static EVALTUNE_MADE: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut()); "
    "if EVALTUNE_MADE.load(Acquire).is_null() {{ let value: {kind} = "
)
AFTER_VALUE = (
    "; EVALTUNE_MADE.store(Box::into_raw(Box::new(value)) as *mut (), Release) } "
    "unsafe { &*(EVALTUNE_MADE.load(Acquire) as *const _) } }"
)
PATH_BEFORE = re.compile(rb"(?:\w+\s*::\s*)*$")


def _reading(mark: Mark) -> bytes:
    conversion = "!= 0.0" if mark.literal.is_switch else "as _"
    return READING.format(variable=variable_name(mark.name), literal=mark.literal.text, conversion=conversion).encode()


def _name(item: Node) -> str:
    return text_of(item.child_by_field_name("name"))


def _as_function(item: Node) -> list[Edit]:
    """It works its value out once."""
    keyword = next(child for child in item.children if child.type in ("const", "static"))
    name, kind, value = (item.child_by_field_name(field) for field in ("name", "type", "value"))
    assert name and value
    static_kind = re.sub(r"&(?!\s*')", "&'static ", text_of(kind))
    lasting: list[Edit] = []  # what a constant refers to lives for ever
    if value.type == "reference_expression":
        lasting = [
            (value.start_byte, value.start_byte + 1, b"&*Box::leak(Box::new("),
            (value.end_byte, value.end_byte, b"))"),
        ]
    return [
        *lasting,
        (item.start_byte, item.start_byte, b"#[allow(non_snake_case)] #[inline] "),
        (keyword.start_byte, keyword.end_byte, b"fn"),
        (name.end_byte, value.start_byte, BEFORE_VALUE.format(kind=static_kind).encode()),
        (value.end_byte, item.end_byte, AFTER_VALUE.encode()),
    ]


def _as_call(use: Node, code: bytes) -> list[Edit]:
    if any(each.type == "use_declaration" for each in ancestors(use)):
        return []
    line_start = code.rfind(b"\n", 0, use.start_byte) + 1
    path = PATH_BEFORE.search(code, line_start, use.start_byte)
    start = path.start() if path else use.start_byte
    return [(start, start, b"(*"), (use.end_byte, use.end_byte, b"())")]


def reading_at_start_up(
    sources: Mapping[Path, SourceFile], free: Collection[str], values: Values
) -> dict[Path, bytes] | None:
    """The files, with the `free` knobs read from the environment, and these `values` for the others.

    None if one of those is text, or is part of a `static mut`.
    """
    codes = {}
    for path, source in sources.items():
        marks = [mark for mark in source.marks if mark.name in free]
        if any(mark.literal.is_text for mark in marks):
            return None
        readings = [(mark.literal.start, mark.literal.stop, _reading(mark)) for mark in marks]
        codes[path] = edited(source.code, [*readings, *source.edits(values, force=True)])
    roots = {path: parsed(code, "rust") for path, code in codes.items()}
    query = "[(const_item value: (_)) (static_item value: (_))] @node"
    constants = {(path, item) for path, root in roots.items() for item in nodes_of(root, "rust", query)}
    constants = {(path, item) for path, item in constants if _name(item) != MARKER}
    edits: dict[Path, list[Edit]] = {path: [] for path in codes}
    functions: set[str] = set()
    names: set[tuple[Path, Node | None]] = set()

    def depends(item: Node) -> bool:
        words = re.findall(r"\w+", text_of(item.child_by_field_name("value")))
        return MARKER in words or not functions.isdisjoint(words) or _name(item) in functions

    while dependent := {(path, item) for path, item in constants if depends(item)}:
        constants -= dependent
        for path, item in dependent:
            if any(child.type == "mutable_specifier" for child in item.children):
                return None
            functions.add(_name(item))
            names.add((path, item.child_by_field_name("name")))
            edits[path] += _as_function(item)
    for path, root in roots.items():
        uses = (each for each in nodes_of(root, "rust", "(identifier) @node") if text_of(each) in functions)
        edits[path] += [edit for use in uses if (path, use) not in names for edit in _as_call(use, codes[path])]
    return {path: edited(code, edits[path]) for path, code in codes.items()}
