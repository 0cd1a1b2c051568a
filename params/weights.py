"""A bot's weights in JSON, YAML or TOML. Every number and switch is a mark, named by its path."""

import json
import math
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import json5
import tree_sitter_toml
import yaml
from tree_sitter import Language, Node, Parser

from params.errors import InputError
from params.files import read_flat, read_text, syntax_error, without_repeats
from params.marks.comments import KnobKeys
from params.marks.literals import Literal, Mark
from params.marks.source import SourceFile
from params.marks.syntax import parsed, text_of

JSON_ENDINGS, YAML_ENDINGS = (".json", ".jsonc", ".json5"), (".yaml", ".yml")
ENDINGS = (*JSON_ENDINGS, *YAML_ENDINGS, ".toml")
RANGE_KEYS = {"min": "min", "min_value": "min", "max": "max", "max_value": "max", "step": "step"}
EXPONENT = re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+")  # a number to YAML 1.2, and to its writer, but text to PyYAML


@dataclass(frozen=True)
class Leaf:
    start: int  # in bytes
    stop: int
    value: object


Tree = dict[str, "Tree"] | list["Tree"] | Leaf


class WeightsFile(SourceFile):
    """A table with a `value` and a range, as weather-factory writes, is one mark."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        ending = path.suffix.lower()
        code = self.code.replace(b"\xef\xbb\xbf", b"   ", 1).rstrip(b"\x1a")
        if ending in YAML_ENDINGS:
            self.tree = _yaml_tree(self.code.rstrip(b"\x1a"), path)
        else:
            read_flat(path)  # which names any mistake
            self.tree = _toml_tree(code) if ending == ".toml" else _json_tree(code)
        self.marks = list(self._marks(self.tree, "", {}))

    def _marks(self, tree: Tree, name: str, keys: KnobKeys) -> Iterator[Mark]:
        if isinstance(tree, list):
            for place, each in enumerate(tree):
                yield from self._marks(each, f"{name}[{place}]", {})
        elif isinstance(tree, dict):
            limits = {
                RANGE_KEYS[key]: each.value
                for key, each in tree.items()
                if key in RANGE_KEYS and isinstance(each, Leaf) and type(each.value) in (int, float)
            }
            if name and limits and (own := tree.get("value") or tree.get("default")):
                yield from self._marks(own, name, limits)  # type: ignore[arg-type]
                return
            for key, each in tree.items():
                yield from self._marks(each, f"{name}.{key.strip()}".removeprefix("."), {})
        elif isinstance(tree.value, str | int) or (isinstance(tree.value, float) and math.isfinite(tree.value)):
            literal = Literal(tree.start, tree.stop, json.dumps(tree.value), "json")
            yield Mark(self.code.count(b"\n", 0, tree.start) + 1, name, literal, keys)


def _children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _json_tree(code: bytes) -> Tree:
    """JSON is an expression of JavaScript, whose grammar tells where each value stands."""

    def key(node: Node) -> str:
        return str(json5.loads(text_of(node))) if node.type == "string" else text_of(node)

    def tree(node: Node) -> Tree:
        if node.type == "array":
            return list(map(tree, _children(node)))
        if node.type == "object":
            return {key(name): tree(value) for name, value in map(_children, _children(node))}
        return Leaf(node.start_byte - 1, node.end_byte - 1, json5.loads(text_of(node)))

    (statement,) = _children(parsed(b"(" + code + b"\n)", "javascript"))
    return tree(_children(_children(statement)[0])[0])


def _toml_tree(code: bytes) -> Tree:
    """tomllib reads each key and value, and the grammar tells where it stands."""

    def path_of(key: Node) -> list[str]:
        nested, path = tomllib.loads(f"{text_of(key)} = 0"), []
        while nested:
            ((name, nested),) = nested.items()
            path.append(name)
        return path

    def table_at(table: dict[str, Tree], path: list[str]) -> dict[str, Tree]:
        for name in path:
            inner = table.setdefault(name, {})
            inner = inner[-1] if isinstance(inner, list) else inner
            assert isinstance(inner, dict)
            table = inner
        return table

    def fill(table: dict[str, Tree], nodes: list[Node]) -> dict[str, Tree]:
        for node in nodes:
            key, *rest = _children(node)
            *parents, name = path_of(key)
            parent = table_at(table, parents)
            if node.type == "pair":
                parent[name] = value(rest[0])
            elif node.type == "table":
                fill(table_at(parent, [name]), rest)
            elif isinstance(elements := parent.setdefault(name, []), list):
                elements.append(fill({}, rest))
        return table

    def value(node: Node) -> Tree:
        if node.type == "array":
            return list(map(value, _children(node)))
        if node.type == "inline_table":
            return fill({}, _children(node))
        return Leaf(node.start_byte, node.end_byte, tomllib.loads(f"value = {text_of(node)}")["value"])

    plain_line_ends = re.sub(rb"\r(?!\n)", b"\n", code)
    return fill({}, _children(Parser(Language(tree_sitter_toml.language())).parse(plain_line_ends).root_node))


def _yaml_tree(code: bytes, path: Path) -> Tree:
    """What an alias repeats is a knob once, where it is written."""
    plain_text = read_text(path)
    text = code.decode(errors="replace")
    offsets = [0, *accumulate(len(char.encode()) for char in text)]
    seen: set[int] = set()

    def tree(node: yaml.Node) -> Tree:
        if id(node) in seen:
            return []
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            return list(map(tree, node.value))
        if isinstance(node, yaml.MappingNode):
            return without_repeats([(str(key.value), tree(value)) for key, value in node.value])
        assert isinstance(node, yaml.ScalarNode)
        stop = node.end_mark.index
        start = node.start_mark.index if node.style else stop - len(node.value)  # without any anchor
        is_exponent = not node.style and EXPONENT.fullmatch(node.value)
        return Leaf(offsets[start], offsets[stop], float(node.value) if is_exponent else loader.construct_object(node))

    try:
        loader = yaml.SafeLoader(text)
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path} must hold names and values, such as depth: 3.")
        return tree(root)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise syntax_error(path, "YAML", plain_text, error) from None
