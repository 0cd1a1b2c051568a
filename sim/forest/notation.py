"""An action is `kind | source << 2 | target << 8`, where source and target are bits of the board."""

from sim.forest.board import CELLS

WAIT, SEED, GROW, COMPLETE = range(4)
DAYS = 24
WORDS = ("WAIT", "SEED", "GROW", "COMPLETE")  # by kind of action


def parts(move: int) -> tuple[int, int, int]:
    return move & 3, move >> 2 & 63, move >> 8


def action_text(move: int) -> str:
    kind, source, target = parts(move)
    cells = [] if kind == WAIT else [source, target] if kind == SEED else [source]
    return " ".join([WORDS[kind], *(str(CELLS[bit]) for bit in cells)])
