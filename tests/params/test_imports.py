"""Weights and lists of knobs, as other tools, editors and spreadsheets save them."""

import tomllib
from pathlib import Path

import pytest

from params.errors import InputError
from params.formats import FORMATS, left_out
from params.imports import spsa_knobs, weights_knobs
from params.schema import Knob, Schema
from params.weights import WeightsFile

WEIGHTS = {
    "w.json": '// café\n{"name": "x", /* 9 */ eval: {"life": 1.5, "rows": [-2, 3,], "on": true}} // end',
    "w.yaml": "# café\nname: x\neval:\n  life: &l 1.5  # 9\n  rows: [-2, 3]\n  'on': true\n  again: *l\n",
    "w.toml": '# café\nname = "x"\n[eval]\nlife = 1.5  # 9\nrows = [-2, 3]\n"on" = true\n',
}
SAVED = {
    "plain": str.encode,
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", WEIGHTS)
def test_weights_are_read_and_written_back_with_no_other_change(name, saved):
    Path(name).write_bytes(SAVED[saved](WEIGHTS[name]))
    defaults = {knob: keys["default"] for knob, keys in weights_knobs(Path(name)).knobs.items()}
    assert defaults == {"name": "x", "eval.life": 1.5, "eval.rows[0]": -2, "eval.rows[1]": 3, "eval.on": True}
    written = WeightsFile(Path(name)).with_values({"eval.life": 2e-05, "eval.rows[0]": 4, "eval.on": False})
    assert written == SAVED[saved](WEIGHTS[name].replace("1.5", "2.0e-05").replace("-2", "4").replace("true", "false"))


def test_every_kind_of_table_in_toml_and_exponents_in_yaml():
    Path("w.toml").write_text("a.b = 1_000\nc = { d = 0x10 }\n[[e]]\nf = 1\n[[e]]\n[e.g]\nh = 2\nday = 2020-01-01\n")
    assert {mark.name: mark.value for mark in WeightsFile(Path("w.toml")).marks} == {
        "a.b": 1000,
        "c.d": 16,
        "e[0].f": 1,
        "e[1].g.h": 2,
    }
    Path("w.yml").write_text("rate: 1e-3\nbound: .inf\nnothing:\n")
    assert weights_knobs(Path("w.yml")).knobs == {"rate": {"default": 0.001}}


@pytest.mark.parametrize(
    "text", ["a: [1", "a: !!python/object/apply:os.getpid []\nb: !x 1", "a: 1\na: 2", "just words"]
)
def test_yaml_that_cannot_be_read_is_refused(text):
    Path("w.yaml").write_text(text)
    with pytest.raises(InputError, match=r"w\.yaml"):
        weights_knobs(Path("w.yaml"))


@pytest.mark.parametrize(
    "line",
    [
        '"Rook"," int"," 1276"," 1000"," 1500"," 12.5"," 0.002"',
        "Rook;int;1276;1000;1500;12,5;0,002",
        'Rook,int,1276,1000,1500,"12,5","0,002"',
        "Name\tType\tValue\tMin\tMax\tC\tR\nRook\t INT\t1276\t1000\t1500\t12.5\t0.002",
    ],
)
def test_spsa_lists_from_spreadsheets(line):
    assert spsa_knobs(line, Path("a.csv")).knobs == {"Rook": {"default": 1276, "min": 1000, "max": 1500, "step": 12.5}}


@pytest.mark.parametrize(("line", "words"), [("a,b,c,d,e,f", "no line like"), ("Rook;int;1,276;1;9;12.5;0.1", "comma")])
def test_an_spsa_list_is_never_guessed_at(line, words):
    with pytest.raises(InputError, match=words):
        spsa_knobs(line, Path("a.csv"))


def test_an_arenas_settings_are_kept_or_named(tune):
    Path("arena.toml").write_text(
        '[game]\nmin_players = 2\nmax_players = 4\nsymmetric = true\n[[workers]]\ncmd_play_match = "a {SEED} {PLAYERS}"'
    )
    assert "from 2 to 4 players" in tune("init", "--from", "arena.toml").out
    assert tomllib.loads(Path("tune.toml").read_text())["match"]["symmetric"] is True


def test_cpp_refuses_only_the_names_that_are_taken():
    assert FORMATS["cpp"]({"fp_margin": 1, "exit_bonus": 2, "interval_max": 3}, Schema(())).count("constexpr") == 3
    with pytest.raises(InputError, match="FP_NAN"):
        FORMATS["cpp"]({"fp_nan": 1}, Schema(()))


def test_openbench_and_fishtest_get_only_what_they_can_play():
    knobs = Knob("Skill Level", "int", 5, 0, 20), Knob("Null", "switch", True), Knob("Lmr", "float", 0.75, 0.5, 1.0)
    schema = Schema(knobs)
    assert list(left_out("spsa", schema.defaults(), schema)) == ["Skill Level", "Null"]
    assert FORMATS["spsa"](schema.defaults(), schema) == "Lmr, float, 0.75, 0.5, 1.0, 0.025, 0.002"
    assert FORMATS["fishtest"](schema.defaults(), schema) == "Skill Level,5,0,20,1,0.002"
    with pytest.raises(InputError, match="splits options at spaces"):
        FORMATS["spsa"](schema.defaults(), Schema(knobs[:1]))
