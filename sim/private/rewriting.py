"""What every language's rewriting shares: the files, their edits, and which names depend on a knob."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from params.errors import InputError
from params.formats import variable_name
from params.marks.literals import Mark
from params.marks.source import Edit, SourceFile, edited
from params.marks.syntax import parsed, text_of, walk

WAY_ROUND = "Give that place a fixed number of its own, such as the largest that the knob may be, or take the mark off."


@dataclass(frozen=True)
class Slot:
    """A marked literal, as a variable that is set at start-up."""

    number: int
    mark: Mark
    kind: str  # int, float, switch or text

    @property
    def name(self) -> str:
        return f"evaltune_{self.number}"

    @property
    def variable(self) -> str:
        return variable_name(self.mark.name)

    @property
    def sample(self) -> str:
        """A literal of its type. It is not the present value, so that new values need no new build."""
        return self.mark.literal.written(1)


@dataclass(eq=False)
class Unit:
    """One file of the bot."""

    source: SourceFile
    language: str
    slots: list[Slot]
    is_listed: bool = True  # by the user, and not just brought in by another
    edits: list[Edit] = field(default_factory=list)
    ending: str = ""

    def __post_init__(self) -> None:
        self.root = parsed(self.source.code, self.language)

    def nodes(self, *kinds: str) -> Iterator[Node]:
        return (node for node in walk(self.root) if node.type in kinds)

    def put(self, start: int, stop: int, text: str) -> None:
        self.edits.append((start, stop, text.encode(errors="surrogateescape")))

    def replace(self, node: Node, text: str) -> None:
        """Its line breaks stay, so that a compiler's line numbers are those of the user's file."""
        self.edits = [
            edit
            for edit in self.edits
            if not (node.start_byte <= edit[0] and node.start_byte < edit[1] <= node.end_byte)
        ]
        self.put(node.start_byte, node.end_byte, text + "\n" * max(0, text_of(node).count("\n") - text.count("\n")))

    def fill_slots(self, text: Callable[[Slot], str]) -> None:
        for slot in self.slots:
            self.put(slot.mark.literal.start, slot.mark.literal.stop, text(slot))

    def current(self, node: Node) -> str:
        """Its text with the edits so far, on one line and without comments."""
        comments = [(each.start_byte, each.end_byte, b"") for each in walk(node) if each.type.endswith("comment")]
        inside = [
            (start - node.start_byte, stop - node.start_byte, text)
            for start, stop, text in self.edits + comments
            if node.start_byte <= start and stop <= node.end_byte
        ]
        return re.sub(
            r"[\r\n]",
            " ",
            edited(self.source.code[node.start_byte : node.end_byte], inside).decode(errors="surrogateescape"),
        )

    def code(self) -> bytes:
        return edited(self.source.code, self.edits).replace(b"\xef\xbb\xbf", b"", 1) + f"\n{self.ending}\n".encode()

    def refusal(self, node: Node, what: str) -> InputError:
        return InputError(
            f"{self.source.path}, line {node.start_point.row + 1}: "
            f"{what} needs a true constant, and this depends on a knob. {WAY_ROUND}"
        )

    def depends(self, node: Node, names: set[str]) -> bool:
        """Whether it holds a knob, or one of those names."""
        if any(node.start_byte <= slot.mark.literal.start < node.end_byte for slot in self.slots):
            return True
        if node.type.startswith("preproc") and "def" in node.type:
            return not names.isdisjoint(re.findall(r"\w+", text_of(node.child_by_field_name("value"))))
        return any(each.type.endswith("identifier") and text_of(each) in names for each in walk(node))


Constant = tuple[Unit, Node, Sequence[str]]  # a declaration that the compiler evaluates, and the names that it declares


def dependants(constants: Sequence[Constant]) -> tuple[list[Constant], set[str]]:
    """Those that depend on a knob, directly or not, and their names."""
    found: list[Constant] = []
    names: set[str] = set()
    while new := [each for each in constants if each not in found and each[0].depends(each[1], names)]:
        found += new
        names.update(name for _, _, own in new for name in own)
    return found, names


def keyword(node: Node, *words: str) -> Node | None:
    """Among its own modifiers."""
    return next((child for child in node.children if text_of(child) in words), None)


@dataclass(frozen=True)
class Recipe:
    """Commands that run in the copy's folder. Words that name its files are made absolute when the bot is started."""

    build: Sequence[str]
    command: Sequence[str]
    files: dict[str, str] = field(default_factory=dict)  # more that the copy needs


Rewrite = Callable[[Sequence[Unit], Sequence[str]], Recipe]  # from the units, and their paths in the copy
