"""The files, referees and other tools' formats that people really have."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.helpers import python_game, shell_target, write

QUICK = ("--games", 200, "--confirm-games", 20, "--jobs", 1)
STRONGER = ("--seat", '{"aim": 9}', "--seat", "default")


def initialised(tune, name, text):
    Path(name).write_text(text)
    ran = tune("init", "--from", name, "-o", "new.toml")
    assert ran.status == 0, ran.err
    return {
        each["name"]: (each["default"], each["min"], each["max"]) for each in tune("params", "new.toml", "--json").json
    }, ran.out


def summed(tune, params):
    """A finished study in which every knob has risen."""
    file = python_game("return [float(sum(seats[0].values()))]", params, "players = 1")
    return tune("start", file, "--games", 400, "--confirm-games", 40, "--json").json["params"]


def test_spsa_text_keeps_its_names_and_steps_and_skips_a_banner(tune):
    knobs, said = initialised(
        tune, "spsa.txt", "Minnow 2.1, by its authors\nv[0][1],10,0,20,3,0.002\nSkill Level,5,0,20,1,0.002\n"
    )
    assert knobs == {"v[0][1]": (10, 0, 20), "Skill Level": (5, 0, 20)}
    assert all(words in said for words in ("Skipped line 1", "r_end is not used"))
    params = Path("new.toml").read_text().split("[params]")[1].split("[match]")[0]
    summed(tune, params + "threads = { default = 1, min = 1, max = 8, held = true }")
    assert tune("export", "game", "--format", "fishtest").out == "v[0][1],20,0,20,3,0.002\nSkill Level,20,0,20,1,0.002"
    assert tune("export", "game", "--format", "spsa").out.split("\n")[-1] == "Skill Level, int, 20, 0, 20, 1, 0.002"
    write(bad_txt="a,1,0,2,1,0.002\nb,1,0\n")
    assert "bad.txt, line 2" in tune("init", "--from", "bad.txt", "-o", "bad.toml").err


@pytest.mark.parametrize(
    ("text", "expected", "after"),
    [
        ('{"name": "m", "log": {"file": "x"},\n "search": {"depth": 3}}', {"search.depth": (3, 0, 6)}, ("3}", "6}")),
        (
            '{"Margin": {"value": 80, "min_value": 20, "max_value": 90, "step": 8}}',
            {"Margin": (80, 20, 90)},
            (" 80", " 90"),
        ),
    ],
)
def test_json_is_read_and_written_back_in_place(tune, text, expected, after):
    assert initialised(tune, "config.json", text)[0] == expected
    summed(tune, Path("new.toml").read_text().split("[params]")[1].split("[match]")[0])
    assert tune("export", "game", "--into", "config.json").status == 0
    assert Path("config.json").read_text() == text.replace(*after)


def test_only_the_parameter_ranges_of_such_a_file_are_knobs(tune):
    text = json.dumps(
        {
            "engines": [{"fixed": {"Threads": 1}}],
            "parameter_ranges": {"M": "Integer(20, 200)", "E": "Real(0.5, 4.0)"},
            "rounds": 9,
        }
    )
    assert initialised(tune, "config.json", text)[0] == {"M": (110, 20, 200), "E": (2.25, 0.5, 4.0)}


@pytest.mark.parametrize("seats", ["%DIR%/%ALL_PLAYERS%.exe", "%DIR%/%P1% %DIR%/%P2%"])
def test_psyleagues_paths_become_one_program_a_seat(tune, seats):
    write(
        psyleague_cfg=f'n_players = 2\ncmd_play_game = "sh play.sh {seats}"',
        play_sh='echo "{\\"ranks\\": [$((9 - $("$1"))), $((9 - $("$2")))], \\"errors\\": [0, 0]}"',
        bot_py="aim = 5  # tune: 0..9\nprint(aim)",
    )
    with open("psyleague.cfg", "a") as file:
        file.write('\ncmd_bot_setup = "g++ -march=native %SRC% -o %DIR%/%NAME%.exe"')
    assert "builds its bots with g++ -march=native" in tune("init", "--from", "psyleague.cfg", "--from", "bot.py").out
    assert tune("play", ".", *STRONGER).out.split() == ["0", "-4"]


@pytest.mark.parametrize(
    ("referee", "match", "printed"),
    [
        ('echo "10 5 seed=3"', "", "10 5"),
        ('"$1"; "$2"; echo seed=3; echo 30 20', "", "9 5"),
        ('echo 30 20; echo over; "$1"; "$2"', "score_line = -2", "9 5"),
        ('echo $(($("$1") - 10)) $(($("$2") - 10))', "negative_scores = true", "-1 -5"),
        ('echo 30 20; echo over; "$1"; "$2"', "", "score_line = -2 for the last"),
        ("echo -5 -1", "", "negative_scores = true"),
        ('echo 3; "$1" >/dev/null; echo "Score = 12345" >&2', "players = 1", "12345"),
        ('echo "cost: 1,250"', "players = 1\nscore = 'cost: (\\S+)'", "1250"),
    ],
)
def test_a_referees_scores_are_found_or_the_doubt_is_named(tune, referee, match, printed):
    solo = "players = 1" in match
    ran = tune(
        "play", shell_target(referee, match=match, seats="{p1}" if solo else "{p1} {p2}"), *STRONGER[: 2 if solo else 4]
    )
    assert (ran.status, printed in ran.err) == (1, True) if "=" in printed else ran.out.split() == printed.split()


def test_a_failed_run_never_beats_a_finished_one(tune):
    referee = 'if answer=$("$1"); then echo $((100 - answer)); else echo 0; fi'
    bot, params = '[ "$TUNE_AIM" -gt 70 ] && exit 1; echo "$TUNE_AIM"', "aim = { default = 60, min = 0, max = 90 }"
    summary = tune(
        "start", shell_target(referee, bot, "players = 1\nminimize = true", params, "{p1}"), *QUICK, "--json"
    ).json
    assert 64 <= summary["params"]["aim"] <= 70


def test_a_relay_referee_that_knows_no_seed_line_is_not_sent_one(tune):
    referee = (
        "read -r start; printf '###Input 0\\ngo\\n###Output 0 1\\n'; read -r a; "
        "printf '###Input 1\\ngo\\n###Output 1 1\\n'\n"
        'read -r b; [ "$a" = 9 ] && echo "###End 0 1" || echo "###End 1 0"'
    )
    target = shell_target(referee, 'while read -r line; do echo "$TUNE_AIM"; done', seats="")
    assert tune("play", target, *STRONGER).out.split() == ["0", "-1"]
    assert "does not take a ###Seed line" in tune("check", target).out


def test_exports_that_a_shell_and_a_compiler_accept(tune):
    summed(tune, "eof = { default = 5, min = 0, max = 9 }")
    tune("export", "game", "--format", "sh", "-o", "tuned.sh")
    assert subprocess.check_output(". ./tuned.sh; sh -c 'echo $TUNE_EOF'", shell=True) == b"9\n"
    assert tune("export", "game", "--format", "env").out == "TUNE_EOF=9\n"
    ran = tune("export", "game", "--format", "cpp", "-o", "params.h")
    assert ran.status == 2
    assert "knob eof" in ran.err
    assert not (Path("params.h").exists())


def test_a_drift_from_the_source_is_reported_and_taking_marks_in_keeps_the_match(tune):
    write(
        bot_py="import os\naim = 68  # tune: 0..100\nnew = 1  # tune: 0..3\nos.environ.get('TUNE_AIM')",
        tune_toml=(
            '[params]\naim = { default = 20, min = 0, max = 100 }\n[match]\ngame = "forest"  # mine\n[bot]\ncommand '
            '= "python3 bot.py"'
        ),
    )
    assert all(words in tune("params", ".").err for words in ("aim = 68, but tune.toml has 20", "marks new"))
    assert tune("init", "--from", "bot.py", "--force").status == 0
    assert ('game = "forest"  # mine' in Path("tune.toml").read_text(), tune("params", ".").err) == (True, "")
