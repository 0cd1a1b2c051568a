"""The knobs of the puzzle bots. Defaults are those of the contest write-up, where it gives one."""

from functools import partial

from params.schema import Schema, integer, number, switch, with_limits

points = partial(integer, limits=(0, 1_000_000))

DEPTH_FIRST = with_limits(
    integer("opening_turns", 8, 0, 20, "Turns that count as the opening", held=True, limits=(0, 200)),
    integer("opening_depth", 4, 1, 5, "Pairs searched in the opening", held=True, limits=(1, 8)),
    integer("opening_first_column", 1, 0, 5, "Leftmost column used in the opening", held=True),
    integer("opening_last_column", 4, 0, 5, "Rightmost column used in the opening", held=True),
    integer("search_depth", 3, 1, 4, "Pairs searched after the opening", held=True, limits=(1, 8)),
    switch("prune_random", False, "Follow random lines past the normal depth", held=True),
    number("prune_bad", 0.2, 0, 4, "Chance times depth of opening a worsening move", when="prune_random", held=True),
    number("prune_good", 20, 0, 40, "Chance times depth of opening an improving move", when="prune_random", held=True),
    number("mix_points", 0, -2, 5, "Weight of the points of a line's last move"),
)
MIX = with_limits(
    number("mix_total_points", 1.2, 0.15, 30, "Weight of the points of the whole line", log=True),
    number("mix_position", 1, 0, 4, "Weight of the evaluation of the last grid", held=True),
)
STRIKES = with_limits(
    integer("enemy_depth", 2, 0, 3, "Enemy moves looked at for the defence strike", held=True),
    points("strike_points", 2300, 400, 8000, "Strike with more points than this", log=True),
    points("strike_skull_points", 420, 0, 2000, "Points needed for a skull strike"),
    integer("strike_skull_count", 40, 0, 72, "Skulls on its own grid that allow a skull strike"),
    points("strike_space_points", 420, 0, 2000, "Points needed for a space strike"),
    integer("strike_space_cells", 30, 0, 72, "A space strike needs fewer free cells than this"),
    switch("strike_fatal", True, "Strike when that would fill the enemy's grid"),
    points("strike_fatal_per_cell", 70, 10, 160, "Points needed per free enemy cell", when="strike_fatal"),
    points("strike_defence_enemy", 2300, 200, 8000, "Enemy points that count as a threat", log=True),
    points("strike_defence_points", 700, 0, 3000, "Points needed to strike under threat"),
)
EVALUATION = with_limits(
    number("open_1", 10, -80, 100, "Per single block that touches a free cell"),
    number("open_2", 50, 4, 1500, "Per group of two that touches a free cell", log=True),
    number("open_3", 150, 12, 4000, "Per group of three that touches a free cell", log=True),
    number("closed_1", -5, -180, 80, "Per single block that touches no free cell"),
    number("closed_2", -2, -180, 180, "Per group of two that touches no free cell"),
    number("closed_3", -1, -300, 300, "Per group of three that touches no free cell"),
    number("queue_weight", 0.75, 0, 2.5, "How much each coming block of a colour raises its groups' worth"),
    number("queue_decay", 0.9, 0.2, 1.3, "How much a coming block counts against one a turn sooner"),
    number("triple", 150, 12, 4000, "Per group of three", log=True),
    number("align", -4, -40, 25, "Per block, times colour minus column, when that exceeds the slack"),
    integer("align_slack", 1, 0, 4, "Misalignment that is free", limits=(0, 5)),
    switch("align_both_sides", False, "Count misalignment to the right as well as to the left"),
    number("height", -2, -35, 35, "Per coloured block, times its height"),
    number("centre", -30, -150, 50, "Per coloured block, times its distance from the middle columns"),
    number("width", -2, -100, 50, "Per colour, times the columns it spans, when that exceeds the slack"),
    integer("width_slack", 2, 0, 4, "Span that is free", limits=(0, 5)),
    number("combo", 50, 10, 5000, "Per colour that would clear if a group of three under it were removed", log=True),
    number("skull_height", -10, -45, 5, "Per skull, times its height squared"),
    number("space", -100, -1000, 400, "Once, when the grid is nearly full"),
    integer("space_cells", 24, 0, 60, "Nearly full means fewer free cells than this", limits=(0, 72)),
)
TREE = with_limits(
    number("exploration", 2, 0.05, 100, "The UCB constant", log=True),
    integer("keep_moves", 4, 1, 22, "Moves kept at a node, the best by evaluation", log=True),
    integer("rollout_moves", 6, 0, 7, "Turns simulated past the tree, as far as pairs are visible"),
    integer("rollout_samples", 20, 1, 22, "Random moves tried per rollout turn; the best is played"),
    number("value_scale", 4000, 200, 40000, "The lead in value that counts as one win", log=True),
    number("value_death", 2500, 200, 40000, "What a full grid costs", log=True),
)
BEAM = with_limits(
    integer("beam_width", 1200, 1, 2048, "Lines kept after each pair, at contest effort", held=True),
    integer("beam_depth", 8, 1, 8, "Pairs searched", held=True),
    switch("beam_unique", True, "Keep one line per grid"),
    number("beam_discount", 0.85, 0.4, 1, "What points are worth against the same points a move sooner"),
    points("beam_points_cap", 4200, 800, 12000, "Points of a move beyond this are worth nothing", log=True),
    points("beam_small_points", 420, 0, 3000, "A move that scores less than this is a small clear"),
    number("beam_small_weight", 0.5, -1, 1.5, "What the points of a small clear count for"),
    number("beam_potential", 0.5, 0, 1.5, "What the best chain that one more block would fire counts for"),
    number("beam_position_fade", 1, 0.5, 1.2, "Weight of the evaluation against its weight a move sooner"),
    integer("beam_threat_depth", 6, 0, 8, "Pairs searched on the enemy's grid, to foresee its attack", held=True),
    points("beam_threat_points", 1600, 400, 8000, "The enemy is expected to fire its first chain above this", log=True),
    points("beam_spoil_points", 840, 200, 4000, "Points sent first that are expected to spoil its attack", log=True),
    number("beam_spoil_bonus", 0, -1500, 2000, "What spoiling its attack counts for, in points"),
)

EVAL_SCHEMA = Schema(
    DEPTH_FIRST + MIX + STRIKES + EVALUATION, constraints=("opening_first_column <= opening_last_column",)
)
# The solo game's ghost has no grid, so it says nothing about the strikes that look at the enemy's.
SOLO_SCHEMA = EVAL_SCHEMA.holding(
    "strike_fatal", "strike_fatal_per_cell", "strike_defence_enemy", "strike_defence_points"
)
MCTS_SCHEMA = Schema(TREE + MIX + STRIKES + EVALUATION)
BEAM_SCHEMA = Schema(BEAM + MIX + STRIKES + EVALUATION)
SCHEMAS = {"eval": EVAL_SCHEMA, "mcts": MCTS_SCHEMA, "beam": BEAM_SCHEMA}
