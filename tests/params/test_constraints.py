import pytest
from hypothesis import given
from hypothesis import strategies as st

from params.constraints import read_constraint
from params.errors import InputError
from params.schema import Schema, choice, integer, number, switch

SHARES = tuple(number(name, 0.2, 0, 1) for name in "abc")


@pytest.mark.parametrize(
    ("text", "terms", "strict"),
    [
        ("a<=b", {"a": 1, "b": -1}, False),
        (" a + 2 * b < 1 ", {"a": 1, "b": 2, "": -1}, True),
        ("1 >= (a - b) / 4", {"a": 0.25, "b": -0.25, "": -1}, False),
        ("-a * 3 > b.c", {"a": 3, "b.c": 1}, True),
        ("first-move <= b", {"first-move": 1, "b": -1}, False),
    ],
)
def test_a_constraint_is_read_as_written(text, terms, strict):
    (found,) = read_constraint(text, {"a", "b", "first-move"})
    assert found.terms == terms
    assert found.strict == strict


@pytest.mark.parametrize("text", ["a * b <= 1", "a == b", "a <=", "a / 0 < 1", "1 < 2", "f(a) < 1", "a+" * 400 + "a<1"])
def test_other_expressions_are_refused_with_what_is_allowed(text):
    with pytest.raises(InputError, match=r"constraints: cannot read .* with < or <="):
        Schema(SHARES, (text,))


@pytest.mark.parametrize(
    ("text", "message"),
    [("a + d < 1", "constraints.*There is no knob 'd'"), ("a < b", "does not hold for a = 0.2, b = 0.2")],
)
def test_a_constraint_that_does_not_fit_the_knobs_is_named(text, message):
    with pytest.raises(InputError, match=message):
        Schema(SHARES, (text,))


def test_rounding_does_not_break_a_constraint():
    assert Schema((number("a", 0.1, 0, 1), number("b", 0.2, 0, 1)), ("a + b <= 0.3",)).defaults()["b"] == 0.2


@given(st.tuples(*[st.floats(0, 1)] * 3), st.integers(0, 9), st.integers(0, 9))
def test_a_repaired_set_holds_and_a_good_one_is_left_alone(shares, low, high):
    schema = Schema((*SHARES, integer("low", 1, 0, 9), integer("high", 5, 0, 9)), ("a + b + c <= 1", "low < high"))
    values = dict(zip("abc", shares, strict=True)) | {"low": low, "high": high}
    repaired = schema.repaired(values, frozenset(values))
    assert repaired["a"] + repaired["b"] + repaired["c"] <= 1 + 1e-11
    assert repaired["low"] < repaired["high"]
    assert repaired == values or sum(shares) > 1 or low >= high


def test_when_names_a_switch_or_a_choices_value():
    mode = choice("mode", "calm", ("calm", "wild"))
    schema = Schema(
        (mode, switch("on", True), number("a", 0, 0, 1, when="mode = wild"), number("b", 0, 0, 1, when="on"))
    )
    assert [knob.name for knob in schema if not schema.matters(knob, schema.defaults())] == ["a"]
    assert schema.matters(schema["a"], schema.defaults() | {"mode": "wild"})
    for when, message in (("mode", "as in mode=fast"), ("mode=mad", "one of calm, wild")):
        with pytest.raises(InputError, match=f"a: when.*{message}"):
            Schema((mode, number("a", 0, 0, 1, when=when)))
