import numpy as np
import pytest

from benchmarks.landscapes import LANDSCAPES
from benchmarks.running import study_in_memory
from tuning.search.evidence import DISTANCES, Evidence
from tuning.search.scales import GRID, Scales
from tuning.stages.ladder import run_stage
from tuning.study.budget import Budget


def found(name, games, seeds):
    landscape = LANDSCAPES[name]()
    sets = [run_stage(study_in_memory(landscape, [Budget(games)], seed), []).params for seed in range(seeds)]
    return sets, np.mean(list(map(landscape.elo, sets))) / (landscape.headroom or 1)


def test_the_odds_are_those_of_plain_integration():
    rng = np.random.default_rng(0)
    places, probes = rng.normal(0.2, 0.2, 60), rng.choice([-0.3, 0.3], 60)
    leads = 2 * probes * (0.5 - places) + rng.normal(size=60)
    evidence, scales = Evidence(1), Scales(np.ones(1))
    for place, probe, lead in zip(places, probes, leads, strict=True):
        evidence.learn(np.array([place]), np.array([probe**2]), np.array([probe * lead]))

    normals = np.linspace(-6, 6, 4001)
    weights = np.exp(-(normals**2) / 2) / np.exp(-(normals**2) / 2).sum()
    for distance, log_odds in zip(DISTANCES, evidence.log_odds(scales)[:, 0], strict=True):
        odds = 0.0
        for scale, prior in zip(np.exp(GRID), np.exp(scales.log_weights()[0]), strict=True):
            expected = 2 / scale**2 * probes * (distance * np.hypot(scale, places.mean()) * normals[:, None] - places)
            odds += prior * weights @ np.exp(np.sum(leads * expected - expected**2 / 2, axis=1))
        assert log_odds == pytest.approx(np.log(odds), abs=1e-3)


def test_idle_knobs_keep_their_exact_values_and_the_others_gain():
    sets, share = found("idle-10", 6000, seeds=8)
    start = LANDSCAPES["idle-10"]().schema.defaults()
    assert np.mean([each[name] == start[name] for each in sets for name in start if "idle" in name]) >= 0.85
    assert share > 0.93


def test_dull_knobs_keep_their_gain():
    assert found("bowl-5", 20_000, seeds=4)[1] > 0.93


def test_a_start_near_the_best_is_not_made_worse():
    assert found("near-best-10", 2000, seeds=8)[1] >= 0
