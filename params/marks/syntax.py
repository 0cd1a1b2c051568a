"""Source as tree-sitter sees it: the literals that could be knobs, with the names and types that their places give.

Each language has one query in `queries/`, which gives its nodes these roles:

    comment, literal    what is looked for
    operation           a binary operator
    table, call         what holds values in order; `untyped_list` if they are of one kind that nothing declares
    wrapper             what holds one value and leaves it as it is, such as brackets
    binding, target     what gives a value a name, and that name; `assignment` if it is declared elsewhere
    targets             several names that are bound at once
    macro, alias        a `target` that stands for a `body`
    declaration         what has a type, and names of that type
    scope               a struct or a function; `named_by_type` if its type is all the name that it has
    block               no name reaches into it from outside
    fixed               a number inside it is a size, an index or a label
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path

from tree_sitter import Language, Node, Parser, Query, QueryCursor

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

Span = tuple[int, int]
LARGE_TABLE = 64  # entries and commas
DEEPEST_ALIAS = 3
WORD = re.compile(r"[^\W\d]\w*")
NUMBERS = re.compile(r"[\[{(]\s*[-+]?[\d.][\w.]*\s*(,\s*[-+]?[\d.][\w.]*\s*)+,?\s*[\]})]")
MACRO_OPENING = b"int x = "  # the grammar leaves a macro's body as text, so it is parsed again after this


@dataclass(frozen=True)
class Candidate:
    literal: Literal
    name: str | None  # of the declaration, field or variable that it is part of
    places: tuple[int, ...]  # in the tables and calls between it and that name
    is_plain: bool  # it is that name's value or an entry of its table, and not a term of an expression
    is_listed: bool  # it is a whole entry of a table that has several numbers
    is_fixed: bool
    binding: Span  # of the outermost declaration or assignment
    owner: str  # the name that this outermost one gives
    scope: str


@dataclass
class _Route:
    """What lies between a literal and the name that it is bound to."""

    places: list[int] = field(default_factory=list)
    is_plain: bool = True
    is_fixed: bool = False
    declared: str = ""
    binding: Node | None = None
    target: Node | None = None


@cache
def grammar(language: str) -> Language:
    return Language(import_module(f"tree_sitter_{language}").language())


@cache
def _query(language: str) -> Query:
    return Query(grammar(language), (Path(__file__).with_name("queries") / f"{language}.scm").read_text("utf-8"))


def parsed(code: bytes, language: str) -> Node:
    return Parser(grammar(language)).parse(re.sub(rb"\r(?!\n)", b"\n", code)).root_node


def nodes_of(root: Node, language: str, query: str) -> list[Node]:
    """Those that the query captures as `@node`, in order."""
    found = QueryCursor(Query(grammar(language), query)).captures(root)
    return sorted(found.get("node", []), key=lambda node: node.start_byte)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def name_in(node: Node | None) -> str | None:
    """`weight` for `self.weight`, `*weight`, `"weight"` or `weight[3]`."""
    while node and node.child_by_field_name("declarator"):
        node = node.child_by_field_name("declarator")
    words = WORD.findall(text_of(node).partition("[")[0])
    return words[-1] if words else None


def _declared_type(node: Node) -> str:
    own = node.child_by_field_name("type")
    return text_of(own or (node.parent and node.parent.child_by_field_name("type")))


def _error_spans(node: Node) -> Iterator[Span]:
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.is_error:
            yield node.byte_range
        else:
            waiting += [child for child in node.children if child.has_error]


class Syntax:
    """A literal is examined only when it is asked for, so an unmarked table costs little."""

    def __init__(self, code: bytes, language: str) -> None:
        self.language = language
        root = parsed(code, language)
        self.errors = list(_error_spans(root))
        self._roles: defaultdict[str, set[Node]] = defaultdict(set)
        self._targets: defaultdict[Node, list[Node]] = defaultdict(list)  # by binding
        self._aliases: dict[str, str] = {}
        self._macros: dict[Node, Node] = {}  # by body
        for _, captures in QueryCursor(_query(language)).matches(root):
            self._note(captures)
        self.comments = sorted((node.start_byte, text_of(node)) for node in self._roles["comment"])
        for body in (body for body in self._macros if b"tune" in (body.text or b"").lower()):
            shift, inner = _macro_body(body, language)
            self.comments += [(start + shift, text) for start, text in inner.comments]
        self._nodes = sorted([*self._roles["literal"], *self._macros], key=lambda node: node.start_byte)
        self._examined: dict[Node, list[Candidate]] = {}
        self._places: dict[Node, dict[Node, int]] = {}  # by table
        self._lists_of_numbers: dict[Node, bool] = {}

    def _note(self, captures: dict[str, list[Node]]) -> None:
        for role, nodes in captures.items():
            self._roles[role].update(nodes)
        if "binding" in captures:
            self._targets[captures["binding"][0]] += captures["target"]
        elif "alias" in captures:
            self._aliases[text_of(captures["target"][0])] = text_of(captures["body"][0])
        elif "macro" in captures:
            self._macros[captures["body"][0]] = captures["macro"][0]

    def _is(self, role: str, node: Node | None) -> bool:
        return node in self._roles[role]

    @property
    def comment_spans(self) -> list[Span]:
        return [(start, start + len(text.rstrip().encode())) for start, text in self.comments]

    def bindings(self) -> list[Span]:
        """Each ends at its last byte. A macro's own node takes in the line break."""
        macros = [(macro.start_byte, macro.end_byte - 1) for macro in self._macros.values()]
        return [*(node.byte_range for node in self._targets), *macros]

    def between(self, start: int, stop: int) -> list[Candidate]:
        # The node before may be a macro's body that reaches in, and the node after may have its sign inside.
        first, last = (bisect_left(self._nodes, end, key=lambda node: node.start_byte) for end in (start, stop))
        found = (each for node in self._nodes[max(0, first - 1) : last + 1] for each in self._candidates(node))
        return [each for each in found if start <= each.literal.start < stop]

    def outside_tables(self) -> list[Candidate]:
        nodes = (node for node in self._nodes if not (node.parent and node.parent.child_count > LARGE_TABLE))
        return [each for node in nodes for each in self._candidates(node)]

    def _candidates(self, node: Node) -> list[Candidate]:
        if node not in self._examined:
            found = self._in_macro(node) if node in self._macros else [self._candidate(node)]
            # A string with a prefix, such as an f-string, is code.
            self._examined[node] = [each for each in found if not re.match(r"\w+[\"']\D|[@$]", each.literal.text)]
        return self._examined[node]

    def _in_macro(self, body: Node) -> list[Candidate]:
        macro = self._macros[body]
        shift, inner = _macro_body(body, self.language)
        return [
            replace(
                each,
                literal=replace(
                    each.literal, start=each.literal.start + shift, stop=each.literal.stop + shift, declared=""
                ),
                name=text_of(macro.child_by_field_name("name")),
                binding=(macro.start_byte, macro.end_byte - 1),
                owner="",
            )
            for each in inner.between(0, body.end_byte - shift)
        ]

    def _candidate(self, node: Node) -> Candidate:
        sign = self._sign_of(node)
        text = text_of(node)
        if sign and sign.parent and sign.parent.text:
            offset = sign.parent.start_byte
            text = sign.parent.text[sign.start_byte - offset : node.end_byte - offset].decode(errors="replace")
        start = (sign or node).start_byte
        if sign and node.parent and node.parent.byte_range == (start, node.end_byte):
            node = node.parent
        route = self._route(node)
        outermost = next((each for each in reversed([*ancestors(node)]) if each in self._targets), None)
        name = self._bound_name(route, node) or self._beside(node)
        return Candidate(
            Literal(start, node.end_byte, text, self.language, self._type(route, node)),
            name,
            tuple(route.places),
            is_plain=route.is_plain and route.binding is not None,
            is_listed=self._is_listed(node),
            is_fixed=route.is_fixed,
            binding=(outermost or node).byte_range,
            owner=(outermost and name_in(self._targets[outermost][0])) or "",
            scope=self._scope_name(node),
        )

    def _is_listed(self, node: Node) -> bool:
        table = next((each for each in ancestors(node) if not self._is("wrapper", each)), None)
        if not table or not self._is("table", table):
            return False
        if table not in self._lists_of_numbers:
            self._lists_of_numbers[table] = bool(NUMBERS.fullmatch(text_of(table)))
        return self._lists_of_numbers[table]

    def _sign_of(self, number: Node) -> Node | None:
        """By the tokens alone, since a grammar sees no expressions in a macro: one that follows no operand."""
        sign = number.prev_sibling
        if not sign or sign.type not in ("+", "-") or text_of(number)[0] in "+-":
            return None
        before = sign.prev_sibling
        while before and self._is("comment", before):
            before = before.prev_sibling
        is_operand = before and (before.is_named or before.type in (")", "]", "?")) and text_of(before) != "in"
        return None if is_operand else sign

    def _route(self, node: Node) -> _Route:
        route = _Route(is_fixed=self._is("fixed", node))
        child = node
        for parent in ancestors(node):
            route.is_fixed |= self._is("fixed", parent)
            targets = [each for each in self._targets.get(parent, []) if each.start_byte <= child.start_byte]
            if targets:
                route.binding = parent
                route.target = max(targets, key=lambda each: each.start_byte)
                route.is_fixed |= node.start_byte < route.target.end_byte
                break
            if self._is("block", parent):
                break
            if self._is("table", parent) or self._is("call", parent):
                places = self._places_in(parent)
                if len(places) > 1:
                    route.places.insert(0, places.get(child, 0))
            if self._is("wrapper", parent):
                route.declared = route.declared or text_of(parent.child_by_field_name("type"))
            elif not self._is("table", parent):
                route.is_plain = False
            child = parent
        return route

    def _places_in(self, table: Node) -> dict[Node, int]:
        if table not in self._places:
            entries = (each for each in table.named_children if not self._is("comment", each))
            self._places[table] = {entry: place for place, entry in enumerate(entries)}
        return self._places[table]

    def _type(self, route: _Route, node: Node) -> str:
        if not route.is_plain:
            return ""
        declared = route.declared
        if route.binding:
            declared = declared or _declared_type(route.binding) or self._types_by_name.get(name_in(route.target), "")
        for _ in range(DEEPEST_ALIAS):
            declared = WORD.sub(lambda word: self._aliases.get(word[0], word[0]), declared)
        if FLOAT_TYPES.search(declared) and INT_TYPES.search(declared.replace("long double", "")):
            return ""  # a pair or a map: it could be either
        return declared or ("float" if node.parent in self._lists_with_fractions else "")

    @cached_property
    def _lists_with_fractions(self) -> set[Node]:
        """In `[1, 0.1, 0]`, every entry may take fractions."""
        return {
            table
            for table in self._roles["untyped_list"]
            if re.fullmatch(r"[-+\d\s,.e_\[\]]*", text_of(table)) and "." in text_of(table)
        }

    @cached_property
    def _types_by_name(self) -> dict[str | None, str]:
        """For a value that is given away from its declaration. Only where all that have the name agree."""
        found: defaultdict[str | None, set[str]] = defaultdict(set)
        for node in self._roles["declaration"]:
            for each in (*node.children_by_field_name("declarator"), *node.children_by_field_name("name")):
                found[name_in(each.child_by_field_name("name") or each)].add(_declared_type(node))
        return {name: kinds.pop() for name, kinds in found.items() if len(kinds) == 1}

    def _bound_name(self, route: _Route, node: Node) -> str | None:
        """Takes the first of the route's places if several names are bound at once."""
        binding, target = route.binding, route.target
        if not binding or not target:
            return None
        several = [each for each in binding.children_by_field_name("name") if each.is_named]
        if self._is("targets", target):
            several = target.named_children
        if len(several) > 1 and route.places and route.places[0] < len(several):
            return name_in(several[route.places.pop(0)])
        adds_up = re.match(r"[-+*/]=", text_of(target.next_sibling))
        if adds_up and not route.is_plain and self._beside(node):
            return self._beside(node)  # in `score += 12 * height`, it is the weight of the height
        name = name_in(target)
        indices = re.findall(r"\[\s*(\w+)\s*\]", text_of(target)) if self._is("assignment", binding) else []
        return name and "_".join([name, *indices])

    def _beside(self, node: Node) -> str | None:
        """The name of what it multiplies or is compared with."""
        if not node.parent or not self._is("operation", node.parent):
            return None
        others = [text_of(each).partition("(")[0] for each in node.parent.named_children if each != node]
        words = WORD.findall(re.sub(r"\[.*?\]", "", " ".join(others)))
        return words[-1] if words else None

    def _scope_name(self, node: Node) -> str:
        scope = next((each for each in ancestors(node) if self._is("scope", each)), None)
        if not scope:
            return ""
        if self._is("named_by_type", scope):
            return name_in(scope.child_by_field_name("type")) or ""
        return name_in(scope.child_by_field_name("name") or scope.child_by_field_name("declarator")) or ""


def _macro_body(body: Node, language: str) -> tuple[int, Syntax]:
    """What to add to its offsets, and its syntax."""
    return body.start_byte - len(MACRO_OPENING), Syntax(MACRO_OPENING + (body.text or b"") + b"\n;", language)
