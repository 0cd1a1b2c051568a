"""What `tune compare` found, in words."""

from tuning.display.text import amount, interval, match_sentence, some_of, starts_line, table, tally
from tuning.judge.results import Comparison, Ratings, SequentialTest

MOST_IN_CROSSTABLE = 30
NOTHING_PLAYED = "Unfinished: it was stopped before all the games of a seed had ended."


def _ratio(test: SequentialTest) -> str:
    return f"LLR {test.llr:.2f} ({test.lower:.2f} to {test.upper:.2f})"


def comparison_lines(match: Comparison) -> list[str]:
    if not match.games:
        return [NOTHING_PLAYED]
    if match.unfinished:
        lines = [f"Unfinished, after {match.games:,} games: {interval(match)} against {match.against}."]
    else:
        lines = [f"The first is {match_sentence(match)}".replace("The first is inconclusive", "Inconclusive")]
    lines += [f"{tally(match)}."] if tally(match) else starts_line(match)
    if match.failures:
        lines.append(f"Faults: {match.failures[0]:,} by {match.first}, and {match.failures[1]:,} by {match.against}.")
    if test := match.sprt:
        undecided = "had not decided" if match.unfinished else "ran out of games"
        accepted = {"H0": f"accepted {test.elo0:g} Elo", "H1": f"accepted {test.elo1:g} Elo", None: undecided}
        lines += [
            f"The sequential test {accepted[test.accepted]}: {_ratio(test)}.",
            "An interval after a sequential stop is biased. For an honest one, play a fixed number of --games.",
        ]
    if match.replay:
        lines.append(f"To look at a lost game: {match.replay}")
    return lines


def crosstable(ratings: Ratings) -> list[list[str]]:
    """Who beats whom, with its heading."""
    names = [player.name for player in ratings.players]
    cells = {(match.first, match.second): (match, 1) for match in ratings.matches}
    cells |= {(second, first): (match, -1) for (first, second), (match, _) in cells.items()}

    def cell(first: str, second: str) -> str:
        if (first, second) not in cells:
            return ""
        match, sign = cells[first, second]
        return (
            "?"
            if match.too_few
            else amount(match, sign * match.interval.middle) + "*" * (match.result != "inconclusive")
        )

    places = [str(place) for place in range(1, len(names) + 1)]
    rows = [
        [place, first, *(cell(first, second) for second in names)] for place, first in zip(places, names, strict=True)
    ]
    return [["", "player", *(f"v {place}" for place in places)], *rows]


def ratings_rows(ratings: Ratings) -> list[list[str]]:
    """With their heading."""
    own = [["against the average (95% interval)", "games", "failures"]]
    own += [[interval(each, brief=True), f"{each.games:,}", f"{each.failures:,}"] for each in ratings.players]
    if len(ratings.players) <= MOST_IN_CROSSTABLE:
        rows = crosstable(ratings)
    else:
        rows = [["", "player"], *([str(place), each.name] for place, each in enumerate(ratings.players, 1))]
    return [[*row[:2], *figures, *row[2:]] for row, figures in zip(rows, own, strict=True)]


def ratings_notes(ratings: Ratings) -> list[str]:
    lines = []
    if ratings.too_close:
        lines.append(f"The top is too close to call: {some_of(ratings.too_close, 5)}.")
    if ratings.circle:
        first, second, third = ratings.circle
        lines.append(f"A circle: {first} beats {second}, which beats {third}, which beats {first}.")
    if ratings.unrated:
        lines.append(f"Not rated, for want of games: {some_of(ratings.unrated, 5)}.")
    return lines


def ratings_lines(ratings: Ratings) -> list[str]:
    if not ratings.players:
        return ratings_notes(ratings) or [NOTHING_PLAYED]
    if ratings.unfinished:
        return ["Unfinished: it was stopped early. So far:", *table(ratings_rows(ratings))]
    return [
        *table(ratings_rows(ratings)),
        f"At effort {ratings.effort}. A * marks a match whose own 95% interval leaves out zero.",
        *ratings_notes(ratings),
    ]


def result_lines(found: Comparison | Ratings) -> list[str]:
    return ratings_lines(found) if isinstance(found, Ratings) else comparison_lines(found)


def standing(found: Comparison | Ratings) -> str:
    """In a few words, while it is played."""
    if isinstance(found, Ratings):
        return ", ".join(f"{each.name} {amount(each, each.interval.middle)}" for each in found.players[:5])
    if not found.games:
        return ""
    return ", ".join(
        filter(None, [tally(found), interval(found, brief=True), _ratio(found.sprt) if found.sprt else ""])
    )
