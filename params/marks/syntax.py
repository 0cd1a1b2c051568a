"""Source as tree-sitter sees it: the literals that could be knobs, with the names and types that their places give."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module

from tree_sitter import Language, Node, Parser

from params.marks.literals import FLOAT_TYPES, INT_TYPES, Literal

LANGUAGES = {
    suffix: language
    for language, suffixes in {
        "cpp": ".cpp .cc .cxx .c++ .hpp .hh .hxx .h",
        "c": ".c",
        "rust": ".rs",
        "java": ".java",
        "c_sharp": ".cs",
        "go": ".go",
        "python": ".py",
        "javascript": ".js .mjs .cjs",
    }.items()
    for suffix in suffixes.split()
}

# Kinds of node, across the eight grammars.
NUMBER = re.compile(r"number|integer|float|(number|\w*integer|int|float|real|decimal_floating_point)_literal")
SWITCHES = ("true", "false", "boolean_literal")
STRINGS = ("string", "string_literal", "interpreted_string_literal")
SIGNS = ("unary_expression", "unary_operator", "prefix_unary_expression")
# What gives a value a name, with the fields that hold that name.
BINDINGS = {
    **dict.fromkeys(("init_declarator", "field_declaration", "optional_parameter_declaration"), "declarator"),
    **dict.fromkeys(("assignment", "assignment_expression", "assignment_statement", "assignment_pattern"), "left"),
    **dict.fromkeys(("augmented_assignment", "augmented_assignment_expression", "compound_assignment_expr"), "left"),
    **dict.fromkeys(
        ("const_item", "static_item", "const_spec", "var_spec", "variable_declarator", "parameter"), "name"
    ),
    **dict.fromkeys(
        ("default_parameter", "typed_default_parameter", "keyword_argument", "property_declaration"), "name"
    ),
    **dict.fromkeys(("pair", "keyed_element"), "key"),
    "short_var_declaration": "left",
    "let_declaration": "pattern",
    "field_initializer": "field",
    "initializer_pair": "designator",
    "field_definition": "property",
    "enumerator": "name",
}
LISTS = re.compile(
    r"\w*(initializer_list|array_initializer|initializer_expression|array_expression|tuple_expression)|literal_value|expression_list|list|tuple|array|collection_expression|token_tree"
)
CALLS = ("argument_list", "arguments")
WRAPPERS = re.compile(
    r"parenthesized_expression|literal_element|composite_literal|\w*array_creation_expression|collection_element|expression_element"
)
SCOPES = re.compile(r"(struct|class)_\w+|impl_item|function_\w+|method_\w+|namespace_\w+")
# Where a number is a size, an index or a label.
FIXED_PLACES = re.compile(
    r"array_declarator|array_type|array_rank_specifier|dimensions_expr|template_argument_list|type_arguments|bitfield_clause"
    r"|attribute\w*_(item|list|specifier)|annotation|switch_label|case_pattern|match_pattern|constant_pattern|preproc_\w*call"
)
INDEXING = re.compile(r"subscript\w*|index_expression|array_access|bracketed_argument_list|field_expression")


@dataclass(frozen=True)
class Candidate:
    literal: Literal
    name: str | None  # of the declaration, field or variable that it is part of
    places: tuple[int, ...]  # in the tables and calls between it and that name
    is_field: bool
    is_plain: bool  # it is that name's value or an entry of its table, and not a term of an expression
    is_fixed: bool
    binding: tuple[int, int]  # the span of the outermost declaration or assignment
    scope: str


@cache
def _parser(language: str) -> Parser:
    return Parser(Language(import_module(f"tree_sitter_{language}").language()))


def parsed(code: bytes, language: str) -> Node:
    return _parser(language).parse(re.sub(rb"\r(?!\n)", b"\n", code)).root_node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def walk(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def name_in(node: Node | None) -> str | None:
    """`weight` for `self.weight`, `*weight`, `"weight"` or `weight[3]`."""
    while node and (inner := node.child_by_field_name("declarator")):
        node = inner
    words = re.findall(r"[^\W\d]\w*", re.sub(r"\[.*", "", text_of(node), flags=re.DOTALL))
    return words[-1] if words else None


def _declared_type(binding: Node) -> str:
    for node in (binding, binding.parent):
        if node and (kind := node.child_by_field_name("type")):
            return text_of(kind)
    return ""


def _place(child: Node, parent: Node) -> tuple[int, int]:
    siblings = [each for each in parent.named_children if "comment" not in each.type]
    return next((at for at, each in enumerate(siblings) if each == child), 0), len(siblings)


class Syntax:
    def __init__(self, code: bytes, language: str) -> None:
        self.root, self.language = parsed(code, language), language
        self.comments: list[tuple[int, str]] = []
        self.candidates: list[Candidate] = []
        self.errors = (
            [(node.start_byte, node.end_byte) for node in walk(self.root) if node.is_error]
            if self.root.has_error
            else []
        )
        self._types = self._types_by_name()
        self._collect(self.root, 0, None)

    def _types_by_name(self) -> dict[str | None, str]:
        """For a value that is given away from its declaration. Only where all that have the name agree."""
        found: dict[str | None, set[str]] = {}
        for node in walk(self.root):
            if re.search("declar|_spec$|_item$", node.type) and (kind := _declared_type(node)):
                for each in (*node.children_by_field_name("declarator"), *node.children_by_field_name("name")):
                    found.setdefault(name_in(each.child_by_field_name("name") or each), set()).add(kind)
        return {name: kinds.pop() for name, kinds in found.items() if len(kinds) == 1}

    def _collect(self, root: Node, shift: int, macro: Node | None) -> None:
        for node in walk(root):
            if node.type.endswith("comment"):
                self.comments.append((node.start_byte + shift, text_of(node)))
            elif node.type == "preproc_arg" and node.parent and "def" in node.parent.type and not macro:
                opening = b"int x = "  # the grammar leaves a macro's body as text
                body = parsed(opening + (node.text or b"") + b"\n;", self.language)
                self._collect(body, node.start_byte - len(opening), node.parent)
            elif node.is_named and (NUMBER.fullmatch(node.type) or node.type in SWITCHES or node.type in STRINGS):
                found = self._candidate(node)
                if macro:
                    moved = replace(
                        found.literal, start=found.literal.start + shift, stop=found.literal.stop + shift, declared=""
                    )
                    name = text_of(macro.child_by_field_name("name"))
                    found = replace(found, literal=moved, name=name, binding=(macro.start_byte, macro.end_byte - 1))
                if node.type not in STRINGS or found.literal.is_text:
                    self.candidates.append(found)

    def _candidate(self, node: Node) -> Candidate:
        if (
            node.parent
            and node.parent.type in SIGNS
            and text_of(node.parent)[0] in "+-"
            and text_of(node)[0] not in "+-"
        ):
            node = node.parent
        child, places, plain, fixed, declared = node, list[int](), True, _is_index(node), ""
        binding: Node | None = None
        name: str | None = None
        for parent in ancestors(node):
            fixed = fixed or bool(FIXED_PLACES.fullmatch(parent.type))
            if target := _bound_name(parent, child):
                fixed = fixed or target.start_byte <= node.start_byte < target.end_byte
                binding, name = parent, _binding_name(parent, target, places, node, plain)
                break
            if re.search("statement|block|body|definition", parent.type):
                fixed = fixed or (parent.type == "case_statement" and child == parent.child_by_field_name("value"))
                break
            (place, count), is_list = _place(child, parent), LISTS.fullmatch(parent.type)
            if count > 1 and (is_list or parent.type in CALLS):
                places.insert(0, place)
            fixed = fixed or (parent.type == "array_expression" and child == parent.child_by_field_name("length"))
            plain = plain and bool(is_list or WRAPPERS.fullmatch(parent.type))
            declared = declared or (
                text_of(parent.child_by_field_name("type")) if WRAPPERS.fullmatch(parent.type) else ""
            )
            child = parent
        if binding and plain:
            declared = declared or _declared_type(binding) or self._types.get(name_in(_bound_name(binding, child)), "")
        outer = [each for each in ancestors(node) if each.type in BINDINGS]
        if FLOAT_TYPES.search(declared) and INT_TYPES.search(declared.replace("long double", "")):
            declared = ""  # a pair or a map: it could be either
        scope = next((each for each in ancestors(node) if SCOPES.fullmatch(each.type)), None)
        return Candidate(
            Literal(node.start_byte, node.end_byte, text_of(node), self.language, declared * plain),
            name or _beside(node),
            tuple(places),
            is_field=len(outer) > 1
            or (binding is not None and BINDINGS[binding.type] in ("key", "field", "designator")),
            is_plain=plain and binding is not None,
            is_fixed=fixed,
            binding=(outer[-1] if outer else node).byte_range,
            scope=next(
                (
                    name_in(part) or ""
                    for field in ("name", "type", "declarator")
                    if scope
                    and (part := scope.child_by_field_name(field))
                    and (field != "type" or scope.type == "impl_item")
                ),
                "",
            ),
        )


def _is_index(node: Node) -> bool:
    parent = node.parent.parent if node.parent and node.parent.type == "argument" else node.parent
    return bool(parent and INDEXING.fullmatch(parent.type) and (parent.start_byte < node.start_byte))


def _bound_name(parent: Node, child: Node) -> Node | None:
    if parent.type not in BINDINGS:
        return None
    targets = parent.children_by_field_name(BINDINGS[parent.type]) or parent.named_children[:1]
    earlier = [each for each in targets if each.is_named and each.start_byte <= child.start_byte]
    if parent.type in ("const_spec", "var_spec"):
        return earlier[0] if earlier else None
    return earlier[-1] if earlier else None


def _binding_name(binding: Node, target: Node, places: list[int], node: Node, plain: bool) -> str | None:
    """Takes the first of `places` if several names are bound at once."""
    several = [each for each in binding.children_by_field_name("name") if each.is_named]
    several = target.named_children if re.search("_list|tuple_pattern", target.type) else several
    if len(several) > 1 and places and places[0] < len(several):
        return name_in(several[places.pop(0)])
    if not plain and re.match(r"\s*[-+*/]=", text_of(binding)[len(text_of(target)) :]) and (other := _beside(node)):
        return other  # in `score += 12 * height`, it is the weight of the height
    indices = re.findall(r"\[\s*(\w+)\s*\]", text_of(target)) if "assignment" in binding.type else []
    return "_".join([name, *indices]) if (name := name_in(target)) else None


def _beside(node: Node) -> str | None:
    """The name of what it multiplies or is compared with."""
    if not node.parent or not re.match("binary|comparison", node.parent.type):
        return None
    others = [
        re.sub(r"\(.*", "", text_of(each), flags=re.DOTALL) for each in node.parent.named_children if each != node
    ]
    words = re.findall(r"[^\W\d]\w*", re.sub(r"\[.*?\]", "", " ".join(others)))
    return words[-1] if words else None
