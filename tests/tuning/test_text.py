import pytest

from tuning.display import text
from tuning.judge.results import Interval, Measure


@pytest.mark.parametrize(
    ("figures", "solo", "words"),
    [
        ((191, -1646, 1759), False, "too few games for a figure"),
        ((-300, -1500, 992), False, "too few games for a figure"),
        ((-1200, -1200, -400), False, "-400 Elo or less (at 95%)"),
        ((-26, -140, 82), False, "-26 Elo (95% interval -140 to +82)"),
        ((191, -1646, 1759), True, "+191 in the score (95% interval -1646 to +1759)"),
    ],
)
def test_an_interval_that_says_nothing_is_not_printed(figures, solo, words):
    assert text.interval(Measure.of(Interval(*figures), 8, solo)) == words


def test_a_clean_sweep_has_no_elo():
    assert [text.standing(elo) for elo in (1200, -1200, -35.2)] == ["won all", "lost all", "-35"]
