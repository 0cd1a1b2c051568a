"""What a report says, where a short word could mislead."""

import html
import json
import random
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import tuning
from benchmarks.running import quiet_arena
from tests.helpers import elo_game, python_game, shell_target
from tuning.api.arguments import opened_target
from tuning.display.measurements import ranking_lines
from tuning.judge.explanation import Explainer
from tuning.judge.results import Explanation, Undoing


def report(tune, *words):
    return html.unescape(Path(tune("report", *words).out.strip()).read_text())


def test_a_lost_game_of_four_is_replayed_in_the_seat_that_lost(tune):
    body = 'return [seat["x"] + 3 * random.Random(repr((seed, at, seats))).random() for at, seat in enumerate(seats)]'
    tune(
        "start",
        python_game(body, match="players = 4"),
        "--games",
        2000,
        "--confirm-games",
        400,
        "--storage",
        "other.db",
    )
    page = report(tune, "game", "--storage", "other.db")
    commands = re.findall(r'<pre class="replay">(.*?)</pre>', page)
    assert commands
    assert str(Path.cwd()) not in page
    for command in map(shlex.split, commands):
        seats = [command[at + 1] for at, word in enumerate(command) if word == "--seat"]
        scores = list(map(float, tune(*command[1:]).out.split()))
        assert (
            sum(score > scores[seats.index(max(seats, key=lambda seat: json.loads(seat)["x"]))] for score in scores)
            >= 2
        )


def test_a_programs_lost_game_is_in_the_report(tune, a_changed_result):
    bot = 'echo "my aim is $TUNE_AIM" >&2; [ $TUNE_AIM = 5 ] && echo 2 || echo 1'
    tune("start", shell_target("$1; $2", bot), "--games", 20, "--confirm-games", 16)
    page = report(tune, "s")
    assert "player 2 ! my aim is 5" in page
    assert "Values, not to be used" in page
    assert "ecommended" not in page


def test_rare_failures_and_a_score_to_minimise_are_said(tune):
    body = 'return [None if seat["x"] > 0.3 and seed % 97 == 0 else 9 - seat["x"] for seat in seats]'
    file = python_game(body, match="players = 1\nminimize = true\nfailure = false")
    ran = tune("start", file, "--games", 60, "--confirm-games", 600)
    for words in (ran.out, report(tune, "game")):
        assert re.search(r"These values failed on [1-9] of 300 starts", words)
        assert "(failed)" in words
        assert "lower is better" in words


def test_too_few_games_do_not_vouch_for_fewer_changes_or_a_ranking(tune):
    knobs = "\n".join(f"k{number} = {{ default = 0.2, min = 0.0, max = 1.0 }}" for number in range(12))
    tune("start", elo_game("40 * sum(k.values())", knobs), "--games", 6000, "--confirm-games", 100)
    said = tune("explain", "game", "--games", 300).out
    assert "Could not tell" in said
    assert "ranking is unsure" in said


def test_a_circular_game_shows_who_beats_whom(tune):
    body = (
        'a, b = (seat["x"] for seat in seats); first = a < b if abs(a - b) < 12 else a > b\n'
        "    return [0, 0] if a == b else [1, 0] if first != (random.random() < 0.1) else [0, 1]"
    )
    file = python_game(body, "x = { default = 50, min = 0, max = 60, step = 0.5 }")
    study = tune("start", file, "--games", 2000, "--confirm-games", 100, "--json").json
    names = [player["name"] for player in study["verdict"]["population"]["players"]]
    assert {"start", "result"} < set(names)
    assert all(name in report(tune, "game").partition("Who beats whom")[2] for name in names)


def test_two_switches_are_found_among_two_hundred_changes():
    def play(seats, seed):
        first, second = (50 * (seat["k7"] + seat["k190"]) for seat in seats)
        return [1, 0] if random.Random(seed).random() < 1 / (1 + 10 ** ((second - first) / 400)) else [0, 1]

    start = {f"k{number}": False for number in range(200)}
    with opened_target(play, start, {}) as target:
        explainer = Explainer(quiet_arena(target), target.schema, start, dict.fromkeys(start, True), "default", 0)
        assert {each.name for each in explainer.run(30_000).knobs[:2]} == {"k7", "k190"}


def test_a_knob_in_the_noise_makes_the_ranking_unsure_however_plain_the_first_is():
    def undoing(name, elo):
        interval = {"elo": elo, "elo_low": elo - 44, "elo_high": elo + 45}
        return Undoing(**interval, games=99, result="better", effort="", name=name, knobs=[name])

    def said(*elos):
        knobs = [undoing(f"k{place}", elo) for place, elo in enumerate(elos)]
        return "".join(ranking_lines(Explanation.model_construct(knobs=knobs)))

    assert "unsure from k2 on" in said(400, 200, 12, 5, 0)
    assert said(400, 200, 12) == ""


def test_a_scan_says_what_else_changed_what_failed_and_what_ties(tune):
    body = (
        'assert all(s["first"] != 70 for s in seats) or seed % 20\n'
        '    return [random.random() + (s["first"] > 60) for s in seats]'
    )
    file = Path(
        python_game(body, "first = { default = 10, min = 0, max = 99 }\nlast = { default = 75, min = 0, max = 99 }")
    )
    file.write_text('constraints = ["first <= last"]\n' + file.read_text())
    said = tune("scan", file, "first", "--values", "30,68,70,72,90", "--games", 200).out
    for words in (said, html.unescape(Path("scan-first.html").read_text())):
        assert re.search(
            r"first = 68, (70, )?72, 90 with last=90 did best, and the games cannot tell them apart", words
        )
        assert re.search(r"first = 70 failed on \d+ of 100 starts", words)
        assert "10 (base)" in words
        assert "the defaults" in words


def test_defeats_in_split_pairs_are_shown_with_a_call_that_plays_them_again():
    def play(seats, seed):
        return [seats[0]["x"] + 9 * (seed % 2), seats[1]["x"]]

    tuning.start(play, {"x": {"default": 0.2, "min": 0.0, "max": 1.0}}, games=200, confirm_games=40, quiet=True)
    assert tuning.load("play").verdict.defeats > 0
    calls = re.findall(r'<pre class="replay">(.*?)</pre>', html.unescape(tuning.report("play").read_text()))
    assert calls
    assert all(first > second for first, second in (eval(call, {"play": play}) for call in calls))


def test_a_log_knob_has_a_log_axis_and_a_large_score_no_exponent(tune):
    body = 'import math; return [1e6 * (random.random() - abs(math.log10(seats[0]["rate"]) + 1))]'
    knob = "rate = { default = 0.0001, min = 0.00001, max = 10.0, log = true }"
    said = tune("start", python_game(body, knob, "players = 1"), "--games", 600).out
    page = report(tune, "game")
    assert not re.search(r"\de\+0", said + page)
    curve = page.partition('id="knobs"')[2].partition("</svg>")[0]
    places, values = np.array(re.findall(r'class="tick" x="([\d.]+)".*?>([\d.e-]+)<', curve), float).T
    assert len(values) > 2
    assert np.corrcoef(places, np.log(values))[0, 1] == pytest.approx(1, abs=1e-4)
