from functools import cache

import numpy as np
import pytest

from params.forest import SCHEMA
from sim.contract import Player
from sim.forest.board import BITS, BOARD, action_text
from sim.forest.bot import Bot
from sim.forest.protocol import Table


def endgame(seed):
    """The last day, with the enemy asleep: a few trees as (cell, size), some sun, and the nutrients."""
    rng = np.random.default_rng(seed)
    cells = rng.choice(37, 4, replace=False).tolist()
    return tuple(zip(cells, (3, 3, 3, 2), strict=True)), int(rng.integers(4, 14)), int(rng.integers(0, 4))


@cache
def action_values(trees, sun, nutrients):
    """By enumeration. Growing and seeding only cost sun on the last day, so they are never better than waiting."""
    values = {"WAIT": sun // 3}
    for tree in trees:
        if tree[1] == 3 and sun >= 4:
            rest = action_values(tuple(each for each in trees if each != tree), sun - 4, max(0, nutrients - 1))
            values[f"COMPLETE {tree[0]}"] = (
                nutrients + (4 if tree[0] < 7 else 2 if tree[0] < 19 else 0) + max(rest.values())
            )
    return values


@pytest.mark.parametrize("seed", range(25))
def test_the_search_finds_the_best_action_of_a_solved_endgame(seed):
    trees, sun, nutrients = endgame(seed)
    table = Table(0)
    state = table.state["state"][0]
    state["soil"], state["day"], state["nutrients"], state["trees"] = BOARD, 23, nutrients, 0
    state["sun"], state["score"], state["asleep"] = (sun, 0), (50, 0), (0, 1)
    for cell, size in trees:
        state["trees"][0, size] |= 1 << BITS[cell]
    table.write_prompts()
    chosen = Bot(Player(SCHEMA.defaults()), "fast").answer(iter(table.prompts()[0].splitlines()).__next__, None)
    values = action_values(trees, sun, nutrients)
    spent = {"GROW": 7 + 3, "SEED": 0}.get(chosen.split()[0])
    reached = values[chosen] if spent is None else max(action_values(trees, sun - spent, nutrients).values())
    assert reached == max(values.values())


@pytest.mark.parametrize("seed", range(3))
def test_the_search_only_ever_chooses_listed_actions(seed, monkeypatch):
    chosen = []  # before the bot's own safeguard, which would turn an illegal choice into WAIT
    monkeypatch.setattr("sim.forest.bot.action_text", lambda move: chosen.append(action_text(move)) or chosen[-1])
    table = Table(seed)
    bots = [Bot(Player(SCHEMA.completed(values)), "tiny") for values in ({"max_seeds": 8, "seed_cells": 37}, {})]
    while not table.over:
        answers = []
        for bot, prompt in zip(bots, table.prompts(), strict=True):
            answers.append(prompt and bot.answer(iter(prompt.splitlines()).__next__, None))
            assert not prompt or chosen[-1] in prompt.splitlines()
        table.play(answers)
    assert min(table.scores()) > 40
