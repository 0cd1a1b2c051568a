"""What is written is what the study found, and nothing else is lost."""

import json
import shlex
from pathlib import Path

import optuna
import pytest
import yaml

import tuning
from params.formats import FORMATS
from params.schema import Schema, number
from tests.helpers import python_game, rows, write
from tuning.search.other_methods import METHODS

QUICK = ("--games", 400, "--confirm-games", 100, "--jobs", 1)
GAME = 'return [random.gauss(0, 20) - abs(s["aim"] - 70) - abs(s["fear"] - 40) for s in seats]'
KNOBS = """aim = { default = 20, min = 0, max = 100 }
fear = { default = 10, min = 0, max = 100 }
think_ms = { default = 95, min = 1, max = 100, held = true }"""
SOURCE = "int THINK_MS = {think_ms};  // tune\nint AIM = {aim};  // tune\nint FEAR = {fear};  // tune\n"
START = {"think_ms": 95, "aim": 20, "fear": 10}
FAST = '[[effort]]\nname = "fast"\nset = { think_ms = 10 }'


@pytest.fixture
def start(tune):
    write(bot_cpp=SOURCE.format(**START))

    def run(name, *options, rest=""):
        return tune("start", python_game(GAME, KNOBS, rest=rest), "--name", name, *QUICK, *options, "--json").json

    return run


def test_an_efforts_setting_is_never_exported(tune, start):
    found = start("a", rest=FAST)["params"]
    assert tune("export", "a").json["think_ms"] == 95
    assert tune("export", "a", "--into", "bot.cpp").status == 0
    assert Path("bot.cpp").read_text() == SOURCE.format(think_ms=95, aim=found["aim"], fear=found["fear"])


def test_a_second_study_never_undoes_the_first(tune, start):
    aim, fear = (start(knob, "--only", knob)["params"][knob] for knob in ("aim", "fear"))
    tune("export", "aim", "--into", "bot.cpp")
    refused = tune("export", "fear", "--into", "bot.cpp")
    assert refused.status == 2
    assert f"bot.cpp, line 2: aim is {aim}" in refused.err
    assert tune("export", "fear", "--into", "bot.cpp", "--force").status == 0
    assert Path("bot.cpp").read_text() == SOURCE.format(think_ms=95, aim=aim, fear=fear)


def test_a_study_from_another_names_the_export_that_must_come_first(tune, start):
    start("a", "--only", "aim")
    second = start("b", "--from", "a", "--only", "fear", "--set", "think_ms=90")
    assert second["baseline"] == "a"
    assert second["verdict"]["against"] == "a with think_ms=90"
    assert "against a with think_ms=90" in tune("status").out
    first = tune("export", "b", "--into", "bot.cpp").err.rpartition("started from: tune ")[2]
    assert tune(*shlex.split(first)).status == 0
    assert tune("export", "b", "--into", "bot.cpp").status == 0
    assert Path("bot.cpp").read_text() == SOURCE.format(**second["params"])


SOLVER = """import rules
W = 5  # tune: 0..100
DEPTH = 10  # tune: 1..20
print("Score =", rules.BASE + 100 * DEPTH + 5 * W)
"""


@pytest.fixture
def solver(tune):
    Path("in").mkdir()
    for seed in range(24):
        Path("in", f"{seed}.txt").write_text(str(seed))
    write(s_py=SOLVER, rules_py="BASE = 1", tune_toml='name = "s"\n[match]\ninputs = "in"\n[bot]\nsource = "s.py"')
    return lambda *options: tune("start", ".", "--games", 40, "--only", "w", *options)


def test_no_values_go_into_a_bot_whose_code_has_changed_since_the_verdict(tune, solver):
    assert "Next: tune export s --into s.py" in solver().out
    for name, text in {"s.py": SOLVER.replace("+ 5", "- 5"), "rules.py": "BASE = 2"}.items():
        before = Path(name).read_text()
        Path(name).write_text(text)
        ran = tune("export", "s", "--into", "s.py")
        assert (ran.status, f"{name} has changed since the verdict" in ran.err) == (2, True)
        assert "W = 5 " in Path("s.py").read_text()
        assert "tune export" not in tuning.report("s").read_text() + str(tuning.load("s").next_steps)
        Path(name).write_text(before)
    write(other_py=SOLVER.replace("+ 5", "- 5"), same_py=SOLVER)
    assert [tune("export", "s", "--into", name).status for name in ("other.py", "same.py")] == [2, 0]
    Path("s.py").write_bytes(("# A comment\n\n" + SOLVER.replace("0..100", "0..200")).replace("\n", "\r\n").encode())
    assert [tune("export", "s", "--into", "s.py").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("option", [("--set", "depth=4"), ("--range", "depth=1:4")])
def test_no_values_go_into_a_file_whose_own_are_better(tune, solver, option):
    assert "Keep what you have" in solver(*option).out
    assert "played worse than those that s.py has now" in tune("export", "s", "--into", "s.py").err
    assert Path("s.py").read_text() == SOLVER
    write(s_py=SOLVER.replace("DEPTH = 10", "DEPTH = 4"))
    assert tune("export", "s", "--into", "s.py").status == 0


def test_numbers_of_one_name_in_two_files_are_two_knobs_and_each_goes_back_to_its_own(tune, solver):
    write(rules_py="W = 5  # tune: 0..100\nBASE = 2000 - 5 * W")
    found = tune("start", ".", "--games", 100, "--only", "*_w", "--json").json["params"]
    assert found["rules_w"] < 5 < found["s_w"]
    assert tune("export", "s", "--into", "s.py", "--into", "rules.py").status == 0
    assert tuning.params(".").defaults() == found


def test_a_result_goes_into_all_its_files_or_none(tune, start):
    found = start("a")["params"]
    write(a_py="aim = 20  # tune", b_py="fear = 10  # tune\nnewer = 3  # tune")
    assert "no mark for fear" in tune("export", "a", "--into", "a.py").err
    assert Path("a.py").read_text() == "aim = 20  # tune"
    tuning.export("a", into=["a.py", "b.py"])
    assert Path("a.py").read_text() == f"aim = {found['aim']}  # tune"
    assert Path("b.py").read_text() == f"fear = {found['fear']}  # tune\nnewer = 3  # tune"


@pytest.mark.parametrize("option", [("-o", "best.json"), ("--into", "bot.cpp")])
def test_a_result_with_no_verdict_needs_force_to_go_into_a_file(tune, start, option):
    start("a")
    rows("delete from evaltune_journal where key like 'verdict/%'")
    assert "no verdict yet" in tune("export", "a", *option).err
    assert not Path("best.json").exists()
    assert Path("bot.cpp").read_text() == SOURCE.format(**START)
    assert tune("export", "a", *option, "--force").status == 0


def test_no_output_aimed_at_a_projects_file_changes_another_byte(tune, start):
    found = start("a")["params"]
    write(
        weights_json='{"aim": 20, "fear": 10, "port": 80}',
        notes_txt="aim high\n",
        Cargo_toml='[package]\nname = "bot"\n',
        viewer_html="<!doctype html><title>Mine</title>",
        knobs_txt="aim, int, 20, 0, 100, 5, 0.002\nother, int, 1, 0, 2, 1, 0.002\n",
        games_jsonl='{"seed": 1}\n',
    )
    files = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    Path("link.json").symlink_to("studies.db")
    intended = {
        "bot.cpp": SOURCE.format(**found).encode(),
        "weights.json": f'{{"aim": {found["aim"]}, "fear": {found["fear"]}, "port": 80}}'.encode(),
    }
    commands = [
        *(f"export a --force --format {name} -o" for name in FORMATS),
        "export a --force --into",
        "report a -o",
        "scan . aim --games 12 --points 2 -o",
        "init --force -o",
        "init --force --from knobs.txt -o",
        "referee puzzle -p1 true -p2 true -l",
    ]
    for command in commands:
        for aim in [*files, Path("link.json"), Path("studies.db-wal")]:
            if command.startswith("init") and aim.name == "tune.toml":  # that is what it is asked to replace
                continue
            ran = tune(*command.split(), aim)
            is_meant = command.endswith("--into") and aim.name in intended
            assert ran.status == (0 if is_meant else 2), (command, aim, ran.err)
            expected = files | ({aim: intended[aim.name]} if is_meant else {})
            assert {path: path.read_bytes() for path in files} == expected, (command, aim)
            if is_meant:
                aim.write_bytes(files[aim])


def test_an_earlier_output_is_replaced(tune, start):
    start("a")
    commands = [f"export a --format {name} -o out" for name in FORMATS]
    commands += ["report a", "scan . aim --games 12 --points 2", "referee puzzle -p1 true -p2 true -l game.jsonl"]
    for command in commands:
        assert [tune(*command.split()).status for _ in range(2)] == [0, 0], command


def test_init_with_force_keeps_what_it_was_not_asked_to_replace(tune):
    mine = '[params]\naim = { default = 1, min = 0, max = 50 }  # mine\n[match]\ngame = "forest"\ntimeout = %s\n'
    write(tune_toml=mine % "60s", weights_json='{"aim": 20}')
    assert "not valid TOML" in tune("init", "--from", "weights.json", "--force").err
    assert Path("tune.toml").read_text() == mine % "60s"
    write(tune_toml=mine % '"60s"')
    tune("init", "--from", "weights.json", "--force")
    assert Path("tune.toml").read_text().replace("} #", "}  #").startswith((mine % '"60s"').replace("= 1,", "= 20,"))


def test_small_numbers_read_back_as_numbers(tune):
    write(config_yaml="decay: 4.0e-05  # tune\n")
    knobs = "decay = { default = 4e-5 }\nx = { default = 0.2, min = 0.0, max = 1.0 }"
    tune("start", python_game('return [s["x"] for s in seats]', knobs), *QUICK, "--set", "decay=0.00002")
    tune("export", "game", "--into", "config.yaml", "--force")
    assert yaml.safe_load(Path("config.yaml").read_text()) == {"decay": 2e-5}
    assert yaml.safe_load(tune("export", "game").out)["decay"] == 2e-5


def test_a_log_knobs_spsa_step_is_below_its_value():
    row = FORMATS["spsa"]({"x": 0.01}, Schema((number("x", 0.01, 0.0001, 10, log=True),)))
    assert float(row.split(",")[5]) == pytest.approx(0.01 * (1 - 10**-0.25), rel=1e-4)


@pytest.mark.parametrize("sampler", METHODS)
def test_optunas_best_trial_is_the_export(tune, start, sampler):
    for extra in ([], ["--extend"]):
        start("a", "--sampler", sampler, *extra)
        study = optuna.load_study(study_name="a", storage="sqlite:///studies.db")
        assert study.best_params == tune("export", "a", "--force").json
        assert study.best_value > max(trial.value for trial in study.trials[:-1])


def test_the_suggested_commands_run_as_printed_and_ask_the_verdicts_question(tune):
    python_game(GAME, KNOBS, rest=FAST + '\n[[effort]]\nname = "real"\nset = { think_ms = 95 }')
    Path("a").write_bytes(b"\x7fELF")  # a program with the study's name
    origin = json.dumps({"aim": 0, "fear": 100})
    options = ["--name", "a", "--from", origin, "--only", "aim", "--confirm-effort", "fast", "--storage", "my store.db"]
    printed = tune("start", ".", *QUICK, *options).out
    asking, explaining, exporting = (shlex.split(each.split("\n")[0]) for each in printed.split(": tune ")[1:])
    assert tune(*asking, "--games", 200, "--json").json["result"] == "better"
    assert tune(*explaining, "--games", 100).status == 0
    assert tune(*exporting).status == 0
    python_game(GAME.replace("70", "60"), KNOBS)
    anew = tune("start", ".", *QUICK, *options[:6], *options[8:]).err.rpartition(": tune ")[2]
    assert [knob["name"] for knob in tune(*shlex.split(anew), "--json").json["knobs"]] == ["aim"]
