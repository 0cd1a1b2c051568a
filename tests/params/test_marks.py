import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from params.errors import InputError
from params.formats import decimal
from params.marks.source import MarkedSource, knobs_of
from params.marks.syntax import Syntax


def knobs(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return knobs_of([MarkedSource(Path(name))])


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.go",
            "package main\nvar greed float64 = 1 // tune: 0..1\nvar fear float64 = 20.0 // tune\n",
            {"greed": 1.0, "fear": 20.0},
        ),
        (
            "a.go",
            "package main\nconst A, B = 1, 2.5 // tune\nvar w = W{Up: 3} // tune\ntype W struct{ Up float32 }\n",
            {"a": 1, "b": 2.5, "up": 3.0},
        ),
        (
            "a.cpp",
            "struct A {\n double w = 0.5; // tune\n};\nstruct B {\n double w = 200.0; // tune\n};",
            {"a_w": 0.5, "b_w": 200.0},
        ),
        ("a.rs", "impl A { fn new() -> Self {\n Self { greed: 0.5 } // tune: 0..1\n} }", {"greed": 0.5}),
        ("a.rs", "const S: W = W { attack: 1.5, defence: -0.5 }; // tune: -1..4", {"attack": 1.5, "defence": -0.5}),
        (
            "a.rs",
            "const RATE: f64 = 0.000_5; // tune: 0..0.01\nconst N: i32 = 1_000; // tune: 100..9_000",
            {"rate": 0.0005, "n": 1000},
        ),
        ("a.cpp", "double w = 3;  // tune: 0.5..4.5\nint nodes = 1e3;  // tune", {"w": 3.0, "nodes": 1000}),
        (
            "a.cpp",
            "int penalty = - 5; // tune\nint a = 010; // tune\nint b = 0x40; // tune",
            {"penalty": -5, "a": 8, "b": 64},
        ),
        ("a.cpp", "int bonus[3] = {10, 20, 30};  // tune: 0..100", {"bonus_0": 10, "bonus_1": 20, "bonus_2": 30}),
        ("a.cpp", "constexpr Score Passed = S(12, -4);  // tune: -50..50", {"passed_0": 12, "passed_1": -4}),
        ("a.cpp", "bonus[1] = 20;  // tune: far 0..100", {"far": 20}),
        ("a.cpp", "void f() {\n s += 12 * height - 3 * t[2]; // tune\n}", {"height": 12, "t": 3}),
        ("a.c", "int t[2][2] = { // tune\n {1, 2},\n {3, 4}};", {"t_0_0": 1, "t_0_1": 2, "t_1_0": 3, "t_1_1": 4}),
        (
            "a.cpp",
            "// tune: begin\nconst float OPEN = 1.5f, SHUT = -0.3f;\n#define K 2\n// tune: end\nint z = 9;",
            {"open": 1.5, "shut": -0.3, "k": 2},
        ),
        (
            "A.java",
            "class A {\n static final float W = 2; // tune\n boolean on = true; // tune\n}",
            {"w": 2.0, "on": True},
        ),
        (
            "a.cs",
            "class A {\n const double W = 2; // tune\n int[] T = {1, -2}; // tune\n}",
            {"w": 2.0, "t_0": 1, "t_1": -2},
        ),
        (
            "a.py",
            'W = {"up": 2, "down": -1.5}  # tune\nx = 3  # tune: 0.5..9\ns = "# tune"',
            {"up": 2, "down": -1.5, "x": 3.0},
        ),
        ("a.js", "const a = 1, b = {c: 0.5}; // tune", {"a": 1, "c": 0.5}),
        ("a.cpp", "int a[3]; // tune: n", {"n": 3}),
        ("a.cpp", "int a = 1; // TUNE\nint b = 2; // Tune\uff1a\u00a00..5\n// Tune these later", {"a": 1, "b": 2}),
        ("a.cpp", "using ld = long double;\ntypedef ld D;\nconst D END = 2; // tune", {"end": 2.0}),
        ("a.rs", "type S = f32;\nconst A: [S; 1] = [2.]; // tune", {"a": 2.0}),
        ("a.js", "function f() { return inCheck === 0 && depth <= 4; // tune: at=2\n}", {"depth": 4}),
        ("a.c", "int t[] = {5, 6, 7}; // tune: at=1,3 0..9", {"t_0": 5, "t_2": 7}),
        ("a.c", "int r = (7 + 5 * d) / 2 + f(g / 9, 4); // tune", {"r_0": 7, "r_1": 5, "r_2": 2, "r_3": 9, "r_4": 4}),
        ("a.py", 'a = {"p": 1}  # tune\nb = {"p": 1}  # tune', {"a_p": 1, "b_p": 1}),
        ("a.py", "w = [1, 0.5]  # tune\npair = (3, 0.5)  # tune", {"w_0": 1.0, "w_1": 0.5, "pair_0": 3, "pair_1": 0.5}),
        (
            "a.rs",
            "fn f() { let w = vec![ // tune\n -5, // c\n - 7, a -2, b() -3, x * -0.5]; }",
            {"w_0": -5, "w_1": -7, "w_3": 2, "w_6": 3, "w_8": -0.5},
        ),
        ("a.c", "int f() {\n s += n * 4; // tune\n s -= n * 4; // tune\n}", {"n_0": 4, "n_1": 4}),
        ("a.c", "int f() {\n s += n * 4; // tune\n s -= m * 4; // tune: n\n}", {"f_n": 4, "n": 4}),
        ("a.c", "int a = 4; // tune: n\nint b = 4; // tune: n", {"n": 4}),
        ("a.sh", "W=1 # tune\nW=1 # tune\nV=$(($(f)-2)) # tune", {"w_0": 1, "w_1": 1, "v": 2}),
        (
            "a.cpp",
            "#define KNOBS(X) \\\n X(base, int, 3, 1, 6) /* tune: at=1 */ \\\n"
            " X(scale, double, -2, -9, 9) /* tune: at=1 */\n",
            {"base": 3, "scale": -2.0},
        ),
        ("a.cpp", "int c\u00a0= 2; // tune", {"c": 2}),
        ("a.lua", "local w = 3 -- tune: 0..5", {"w": 3}),
        ("a.ml", "let w = max 1 3 (* tune: at=2 *)", {"w": 3}),
        ("a.kt", "val w: Double = 3 // tune: 0..5", {"w": 3.0}),
    ],
)
def test_marks_give_these_knobs(name, text, expected):
    assert {name: repr(keys["default"]) for name, keys in knobs(name, text).items()} == {
        name: repr(value) for name, value in expected.items()
    }


def test_weights_in_tables_and_expressions_are_suggested_and_a_generators_numbers_are_not():
    lines = [
        "const START: u32 = 73519842;",
        "fn judge(turn: i32) -> i32 {",
        "let weights = if turn < 8 {",
        "vec![4, 9, 25]",
        "} else { vec![] };",
        "total += count(near) * 6;",
        "total -= 40;",
        "state = state * 48271 % 65537;",
        "let rng_seed = 42; }",
    ]
    with pytest.raises(InputError) as refusal:
        knobs("a.rs", "\n".join(lines))
    assert re.findall(r"a.rs:(\d+):", str(refusal.value)) == ["4", "6", "7"]


def test_a_narrow_type_is_a_fence():
    assert knobs("a.rs", "const A: u8 = 3; // tune\nconst B: usize = 3; // tune") == {
        "a": {"default": 3, "min": 0, "max": 255},
        "b": {"default": 3, "min": 0},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int a = b; // tune", "line 1: a marked line needs a number"),
        ("int a;\n// tune\nint b = 1;", "line 2: this mark has no literal"),
        ("int a = 8; // tune 1..20", "line 1: '// tune 1..20' is nearly a mark"),
        ("int a = 8; // @tune", "nearly a mark"),
        ("int a = 8; // tuen: 1..20", "nearly a mark"),
        ("int a = 8; // greed, tune: 1..20", "nearly a mark"),
        ("// tune begin\nint a = 8;", "line 1: .* nearly a mark"),
        ("int a = 8; // tune: at=2", "can pick is number 1"),
        ("int a = 1; // tune: k\nint b = 2; // tune: k", "line 2: k is also a knob at a.cpp, line 1"),
        ("int a = 7; // tune: 0..5", "line 1: a is 7, outside its mark's range"),
        ("int a = 1; // tune: 0.5..5", "line 1: a is an integer"),
        ("// tune: begin\nint a = 1;", "line 1: this block has no end"),
        ("const double GREED = 0.5;\nint n = 1;", "look like weights:\n  a.cpp:1: const double GREED = 0.5;$"),
    ],
)
def test_a_bad_mark_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        knobs("a.cpp", text)


def test_a_value_outside_its_mark_is_written_only_by_force():
    knobs("a.cpp", "double w = 0.5; // tune: 0..1")
    with pytest.raises(InputError, match=r"line 1: w is 46\.0, outside"):
        MarkedSource(Path("a.cpp")).with_values({"w": 46.0})
    assert b"46.0" in MarkedSource(Path("a.cpp")).with_values({"w": 46.0}, force=True)


TEMPLATES = {
    "a.cpp": (
        '// größe 1\nint\tt[] = {{{0}, 7}};\n\tint n = {0};\t// tune\nconst char* s = "日本 2"; float w = {1}f; '
        "// tune\n"
    ),
    "a.py": "# größe 1\nt = 7\nn =\t{0}  # tune\ns = '日本 2'; w = {1}\t# tune\n",
    "a.rs": '// größe 1\nconst N: i64 = {0}; // tune\nconst S: &str = "日本"; const W: f32 =\t{1}_f32; // tune\n',
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(TEMPLATES)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(-(10**9), 10**9),
    st.floats(-1e9, 1e9).filter(bool),
)
def test_only_the_marked_literals_change_and_they_read_back(name, encoding, line_end, whole, fraction):
    def saved(*values):
        return (
            TEMPLATES[name].replace("{{{0}, 7}}", "{{3, 7}}").format(*values).replace("\n", line_end).encode(encoding)
        )

    Path(name).write_bytes(saved(3, 0.5))
    Path(name).write_bytes(data := MarkedSource(Path(name)).with_values({"n": whole, "w": fraction}))
    assert data == saved(whole, decimal(fraction))
    assert {mark.name: mark.value for mark in MarkedSource(Path(name)).marks} == {"n": whole, "w": fraction}


def test_an_unmarked_table_is_not_examined(monkeypatch):
    examined = []
    examine = Syntax._candidate
    monkeypatch.setattr(Syntax, "_candidate", lambda self, node: examined.append(node) or examine(self, node))
    assert list(knobs("a.cpp", "int w = 3; // tune\nint t[] = {\n" + "1,\n" * 5000 + "};")) == ["w"]
    assert len(examined) < 5


def test_a_number_past_the_limit_is_refused_with_the_limit(tune):
    Path("a.cpp").write_text("double t = 1e20; // tune")
    assert "the limit is +/-1e+15" in tune("params", "a.cpp").err
