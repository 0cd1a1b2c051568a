"""Rust. Knobs are read at the top of `main`, and a constant that depends on one becomes a function."""

from collections.abc import Sequence

from tree_sitter import Node

from params.errors import InputError
from params.marks.syntax import ancestors, text_of
from sim.private.rewriting import Constant, Recipe, Slot, Unit, dependants, keyword

# `like` takes a literal, so that its type is inferred exactly as that literal's would have been.
MODULE = """
#[allow(warnings)] pub mod evaltune {{
    static mut FLOATS: [f64; {count}] = [0.0; {count}];
    static mut WHOLES: [i64; {count}] = [0; {count}];
    static mut TEXTS: [&str; {count}] = [""; {count}];
    pub trait Knob {{ fn at(slot: usize) -> Self; }}
    macro_rules! from {{ ($table:ident: $($kind:ty)*) => {{ $(impl Knob for $kind {{
        #[inline(always)] fn at(slot: usize) -> Self {{ unsafe {{ $table[slot] as $kind }} }} }})* }} }}
    from!(FLOATS: f32 f64);
    from!(WHOLES: i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
    impl Knob for bool {{ #[inline(always)] fn at(slot: usize) -> Self {{ unsafe {{ WHOLES[slot] != 0 }} }} }}
    impl Knob for &'static str {{ fn at(slot: usize) -> Self {{ unsafe {{ TEXTS[slot] }} }} }}
    #[inline(always)] pub fn like<T: Knob>(_: T, slot: usize) -> T {{ T::at(slot) }}
    pub fn read() {{
        for (slot, name) in [{names}].iter().enumerate() {{
            let text: &'static str = Box::leak(std::env::var(name).unwrap().into_boxed_str());
            let number = text.parse().unwrap_or((text == "true") as u8 as f64);
            unsafe {{ FLOATS[slot] = number; WHOLES[slot] = number as i64; TEXTS[slot] = text; }}
        }}
    }}
}}"""


def _use(slot: Slot) -> str:
    sample = '""' if slot.kind == "text" else slot.sample
    return f"crate::evaltune::like({sample}, {slot.number})"


def _is_table(node: Node) -> bool:
    return text_of(node.child_by_field_name("type")).lstrip("&").startswith("[")


def _name(node: Node) -> str:
    return text_of(node.child_by_field_name("name"))


def rust(units: Sequence[Unit], paths: Sequence[str]) -> Recipe:
    constants: list[Constant] = []
    for unit in units:
        unit.fill_slots(_use)
        constants += [
            (unit, node, [_name(node)]) for node in unit.nodes("const_item", "static_item") if not keyword(node, "mut")
        ]
        constants += [
            (unit, node, [_name(node)])
            for node in unit.nodes("function_item")
            if any(each.type == "function_modifiers" and keyword(each, "const") for each in node.children)
        ]
    found = dependants(constants)[0]
    items = {_name(node): node for _, node, _ in found if node.type != "function_item"}
    for unit in units:
        for node in unit.nodes("identifier"):
            if text_of(node) in items and not _is_declared(node):
                whole = node.parent if node.parent and node.parent.type == "scoped_identifier" else node
                is_table = _is_table(items[text_of(node)])
                unit.put(whole.start_byte, whole.start_byte, "(*" * is_table)
                unit.put(node.end_byte, node.end_byte, "())" if is_table else "()")
    for unit, node, _ in found:
        _make_runtime(unit, node)
    return Recipe(
        ["rustc", "--edition=2021", "-O", "-A", "warnings", _add_reader(units, paths), "-o", "evaltune-bot"],
        ["./evaltune-bot"],
    )


def _is_declared(node: Node) -> bool:
    in_use = any(each.type == "use_declaration" for each in ancestors(node))
    return in_use or bool(
        node.parent and node.parent.type.endswith("_item") and node.parent.child_by_field_name("name") == node
    )


def _make_runtime(unit: Unit, node: Node) -> None:
    if node.type == "function_item":
        modifiers = next(each for each in node.children if each.type == "function_modifiers")
        unit.replace(keyword(modifiers, "const") or modifiers, "")
    elif (value := node.child_by_field_name("value")) and (kind := node.child_by_field_name("type")):
        returned, body = unit.current(kind).replace("&'static", "&").replace("&", "&'static "), unit.current(value)
        if body.startswith("&"):
            body = f"Box::leak(Box::new({body[1:]}))"
        if _is_table(node):  # made once, because building it at each use would cost
            cell = f"static MADE: std::sync::OnceLock<{returned}> = std::sync::OnceLock::new();"
            returned, body = f"&'static {returned}", f"{cell} MADE.get_or_init(|| {body})"
        public = next((text_of(each) for each in node.children if each.type == "visibility_modifier"), "")
        unit.replace(node, f"#[inline(always)] {public} fn {_name(node)}() -> {returned} {{ {body} }}")


def _add_reader(units: Sequence[Unit], paths: Sequence[str]) -> str:
    """Returns the path of the crate's root."""
    slots = [slot for unit in units for slot in unit.slots]
    for unit, path in zip(units, paths, strict=True):
        for node in unit.root.children:
            if node.type == "function_item" and _name(node) == "main" and (body := node.child_by_field_name("body")):
                unit.put(body.start_byte + 1, body.start_byte + 1, "crate::evaltune::read();")
                unit.ending = MODULE.format(count=len(slots), names=", ".join(f'"{slot.variable}"' for slot in slots))
                return path
    raise InputError(f"{units[0].source.path} has no fn main. Add the file that has it to bot.source.")
