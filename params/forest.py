"""The knobs of the forest bot. Defaults are those of the contest write-up, where it gives one."""

from params.schema import Schema, integer, number, switch, with_limits

SCHEMA = Schema(
    with_limits(
        number("exploration", 0.35, 0.02, 20, "The UCB constant", log=True),
        integer("shadow_days", 6, 0, 6, "Coming sun directions in the shadow map that ranks cells to seed"),
        integer("seed_cells", 2, 1, 37, "Cells considered for a seed, the best by rank", log=True),
        number("seed_richness", 1, -1, 4, "A cell's rank per level of richness"),
        number("seed_own_shadow", -3, -8, 2, "A cell's rank per own tree that could shade it"),
        number("seed_enemy_shadow", 0, -2, 2, "A cell's rank per tall enemy tree that it could shade"),
        switch("order_actions", True, "Within a day: complete, then grow from large to small, then seed"),
        integer("max_seeds", 1, 1, 8, "No seeding while it holds this many seeds", log=True, limits=(1, 37)),
        integer("complete_after_day", 11, 0, 22, "Rollouts complete trees only after this day", limits=(-1, 23)),
        integer("complete_own_trees", 3, 0, 7, "Rollouts complete with more size-3 trees than this", limits=(0, 37)),
        integer(
            "complete_enemy_trees",
            1,
            0,
            5,
            "Rollouts complete while the enemy has this many size-3 trees",
            limits=(0, 37),
        ),
        integer(
            "complete_last_gain",
            1,
            -1,
            6,
            "On day 23, complete every tree worth this much net of its sun",
            limits=(-2, 25),
        ),
        integer("grow_last_day", 21, 14, 23, "Rollouts grow and seed up to this day", limits=(0, 23)),
        number(
            "grow_size_bias",
            5,
            0.3,
            30,
            "How much likelier a rollout grows a tree one size larger",
            log=True,
            limits=(0.1, 100),
        ),
        integer("rollout_days", 12, 1, 24, "Days simulated past the tree"),
        number("value_score", 1, 0, 3, "Worth of a point at the cutoff"),
        number("value_sun", 0.3, 0, 1.5, "Worth of a sun"),
        number("value_tree_0", 1.5, -3, 8, "Worth of a seed on day 0"),
        number("value_tree_1", 6.5, -3, 16, "Worth of a size-1 tree on day 0"),
        number("value_tree_2", 11, -3, 28, "Worth of a size-2 tree on day 0"),
        number("value_tree_3", 20, -3, 42, "Worth of a size-3 tree on day 0"),
        number("value_fade", 0.8, 0, 1.5, "Share of a tree's worth that is gone by the last day"),
        number("value_richness", 1.4, -1, 4, "Worth of a tree per level of its cell's richness above 1"),
        number("value_scale", 40, 5, 300, "The lead in value that counts as one win", log=True),
    )
)
