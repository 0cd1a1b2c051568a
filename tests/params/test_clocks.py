from pathlib import Path

import pytest

from params.errors import InputError
from params.marks.source import MarkedSource, likely_clocks, limit_at


def marked(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return MarkedSource(Path(name), needs_marks=False)


@pytest.mark.parametrize(
    ("name", "line", "faster"),
    [
        ("a.cpp", "const int TURN_MS = 95;  // tune-clock", "= 5;"),
        ("a.cpp", "auto limit = 95ms;  /* Tune-Clock */", "= 5ms;"),
        ("a.cpp", "#define LIMIT 0.09f // tune-clock -- seconds", " 0.0045f "),
        ("a.cpp", "int limit = turn == 0 ? 900 : 90;  // tune-clock: at=3", "900 : 4;"),
        ("a.c", "long limit = 3;  // tune_clock", "= 1;"),
        ("a.rs", "const T: Duration = Duration::from_micros(95_000u64);  // tune-clock", "(4750u64)"),
        ("A.java", "class A { long limit = 90_000_000L; }  // tune clock", "= 4500000L;"),
        ("a.py", "LIMIT = 1e-1  # tune-clock", "= 0.005 "),
        ("a.lua", "local limit = 100  -- tune-clock", "= 5 "),
    ],
)
def test_a_clock_is_divided_by_the_speed_and_is_no_knob(name, line, faster):
    source = marked(name, line + "\n")
    (clock,) = source.clocks
    assert source.marks == []
    assert faster in source.with_values({clock.name: limit_at(clock, 20)}).decode()


def test_two_limits_on_one_line():
    source = marked("a.cpp", "double limit = first ? 1.0 : 0.1;  // tune-clock at=1,2")
    assert b"first ? 0.5 : 0.05;" in source.with_values({each.name: limit_at(each, 2) for each in source.clocks})


def test_a_clock_in_a_block_of_knobs_is_not_one_of_them():
    source = marked("a.py", "# tune: begin\nA = 2\nLIMIT = 90  # tune-clock\n# tune: end\n")
    assert [mark.name for mark in source.marks] == ["a"]
    assert b"LIMIT = 90" in source.with_values({"a": 3, "limit": 5})


@pytest.mark.parametrize("name", ["a.cpp", "a.zig"])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("int limit = usual;  // tune-clock", "has none"),
        ("int limit = first ? 900 : 90;  // tune-clock", "has 2. Pick"),
        ("int limit = 0;  // tune-clock", "above zero"),
        ("int limit = 90;  // tune-clock 1..100", "no range"),
    ],
)
def test_a_clock_that_is_not_one_limit_is_refused(name, line, words):
    with pytest.raises(InputError, match=f"{name}, line 1: .*{words}"):
        marked(name, line + "\n")


def test_lines_that_look_like_time_limits():
    marked("a.cpp", "int items = 40;\nint turn_ms = 95;\nint timeouts = 0;\nvoid f() { if (elapsed() > 0.09) stop(); }")
    assert [line.split(": ")[0] for line in likely_clocks(Path("a.cpp"))] == ["a.cpp:2", "a.cpp:4"]
