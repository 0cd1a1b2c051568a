import pytest

from sim.puzzle.protocol import Table


@pytest.mark.parametrize(
    ("answer", "top_rows"),
    [
        ("4", ["....a.", "....b."]),
        ("4 7", ["....a.", "....b."]),
        ("4  1 ", ["....b.", "....a."]),
        ("4  0 ", ["......", "....ab"]),
        ("4 1 hi", ["....b.", "....a."]),
    ],
)
def test_the_referee_is_lenient_about_rotations(answer, top_rows):
    table = Table(3)
    a, b = table.shown()["queue"][0]
    assert a != b
    table.play([answer, "0 0"])
    assert table.shown()["grids"][0][-2:] == [row.replace("a", str(a)).replace("b", str(b)) for row in top_rows]


@pytest.mark.parametrize(
    ("answers", "scores"),
    [([" 2 1", "2 1"], [-1, 1]), (["2 1", None], [1, -1]), (["5 0", "2 1"], [0, 1]), (["5 0", None], [0, 0])],
)
def test_a_bad_answer_loses_and_two_losers_draw(answers, scores):
    table = Table(0)
    table.play(answers)
    assert table.over
    assert table.scores() == scores
