"""The rows of the search's benchmark, and the third of them that is kept aside."""

from typing import NamedTuple

SEEDS = range(8)  # of the table. Constants are chosen on others.
MOST_BUILT_SETS = 300  # in a `+built` row


class Row(NamedTuple):
    objective: str
    budgets: tuple[int, ...] = (400, 2000)  # in games
    judging_games: int = 8000  # against the start, unless the truth is known


CHOOSING = (
    Row("othello"),
    Row("connect_four"),
    Row("kalah"),
    Row("othello+built", (2000,)),
    Row("blocks", judging_games=4000),
    Row("annealer", (200, 1000), 400),
    Row("puzzle-depth1", (2000, 20_000), 12_000),
    Row("forest-rules", judging_games=4000),
    Row("harvest-race"),
    Row("cycle-6"),
    Row("lopsided-6"),
    Row("narrow-10"),
    Row("thousandfold-12"),
    Row("bowl-30"),
    Row("mixed-19"),
    Row("idle-10"),
    Row("optimal-20"),
    Row("many-200", (2000,)),
    Row("crossing-6"),
    Row("disasters-6"),
    Row("touchy-10"),
    Row("touchy-10+built", (400, 1500)),
    Row("touchy-20+built", (400, 1500)),
)
# No constant may be chosen by these.
KEPT_ASIDE = (
    Row("breakthrough"),
    Row("tree_search", judging_games=2000),
    Row("connect_four+open", (2000, 20_000)),
    Row("kalah+built", (2000,)),
    Row("puzzle-depth3", (2000,), 1000),
    Row("bowl-5"),
    Row("sparse-60"),
    Row("ridge-20"),
    Row("near-best-10"),
    Row("ratios-12"),
)
ROWS = {row.objective: row for row in CHOOSING + KEPT_ASIDE}
