import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from params.errors import InputError
from params.files import read_values
from params.puzzle import EVAL_SCHEMA
from params.schema import Schema, choice, integer, number, switch


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"algin": 1}, "Did you mean 'align'"),
        ({"align": math.nan}, "align cannot be nan"),
        ({"align": 10**400}, "align cannot be"),
        ({"align": True}, "align cannot be True"),
        ({"align": "3"}, "a number from"),
        ({"align_slack": 1.5}, "a whole number"),
        ({"strike_fatal": 2}, "true or false"),
        ({"opening_first_column": 5}, "does not hold for opening_first_column = 5"),
    ],
)
def test_bad_values_are_named(values, message):
    with pytest.raises(InputError, match=message):
        EVAL_SCHEMA.completed(values)


def test_values_take_their_knobs_types():
    values = EVAL_SCHEMA.completed({"align": -8, "align_slack": 2.0, "strike_fatal": 0})
    assert [repr(values[name]) for name in ("align", "align_slack", "strike_fatal")] == ["-8.0", "2", "False"]
    assert EVAL_SCHEMA.assignment(" strike_fatal = OFF ") == ("strike_fatal", False)


@pytest.mark.parametrize("knob", [number("a", 2, 1, 9, log=True), switch("b", True), choice("c", "x", ("x", 3))])
def test_a_description_gives_the_knob_back(knob):
    assert knob.described().knob() == knob


@given(st.tuples(*[st.integers(0, 9)] * 3), st.sets(st.sampled_from("abc")))
def test_repair_restores_a_chain_of_constraints_without_moving_held_knobs(drawn, free):
    schema = Schema((integer("a", 2, 0, 9), integer("b", 4, 0, 9), integer("c", 6, 0, 9)), ("a <= b <= c",))
    values = schema.defaults() | {name: value for name, value in zip("abc", drawn, strict=True) if name in free}
    repaired = schema.repaired(values, frozenset(free))
    assert repaired["a"] <= repaired["b"] <= repaired["c"]
    assert all(repaired[name] == values[name] for name in "abc" if name not in free)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_reads_alike_however_it_was_saved(encoding):
    Path("p.json").write_bytes(' {\r\n"align ": -8\r\n} \r\n'.encode(encoding))
    assert read_values(Path("p.json"), EVAL_SCHEMA)["align"] == -8


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"[1]", "one JSON object"),
        (b'{"align": 1,,}', "not valid JSON"),
        (b'{"align": 1, "align": 2}', "appears twice"),
        ("{\u201calign\u201d: 1}".encode(), "curly quote"),
        (b'{"caf\xe9": 1}', "Save it as UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b" " * 2_000_001, "limit of 2 MB", id="large"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(content, message):
    Path("p.json").write_bytes(content)
    with pytest.raises(InputError, match=f"p.json.*{message}"):
        read_values(Path("p.json"), EVAL_SCHEMA)
