"""Elo gained at equal games, for the default sampler and its rivals.

    python -m benchmarks.samplers [OBJECTIVE ...]

Results are kept in benchmarks/.results, so a second run plays only what is missing. After changing the default
sampler, pass --again. It prints a table, and writes a plot of Elo against games.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import optuna
from plotly.subplots import make_subplots

from benchmarks.contenders import CONTENDERS, Problem
from benchmarks.landscapes import LANDSCAPES, Landscape
from sim.registry import load_target
from tuning.judge.statistics import elo
from tuning.play.seeds import SeedStream
from tuning.report.charts import COLOURS

RESULTS = Path(__file__).parent / ".results"
OBJECTIVES = [*LANDSCAPES, "depth1", "depth2"]
SEEDS = 10
SMALL, LARGE = 4_000, 20_000
JUDGING_GAMES = {"depth1": 2_000, "depth2": 1_000}


def gain(objective: str, family: str, setting: str, games: int, seed: int) -> float:
    """A landscape knows the true Elo; the puzzle is judged on unseen games against the start."""
    target = LANDSCAPES.get(objective) or load_target("puzzle-eval")
    problem = Problem(target, objective if objective in JUDGING_GAMES else target.efforts[0], games, seed)
    found = CONTENDERS[family][setting](problem)
    if isinstance(target, Landscape):
        return target.elo(problem.settings.full(found))
    return elo(problem.score(found, SeedStream("verdict", seed).take(JUDGING_GAMES[objective])))


def gains(objective: str, family: str, setting: str, games: int) -> list[float]:
    path = RESULTS / f"{family}--{setting}--{objective}--{games}.json"
    if not path.exists():
        path.write_text(json.dumps([gain(objective, family, setting, games, seed) for seed in range(SEEDS)]))
    return json.loads(path.read_text())


def best_setting(objective: str, family: str) -> str:
    """Chosen on the small budget, and for depth 2 on depth 1."""
    chosen_on = "depth1" if objective == "depth2" else objective
    return max(CONTENDERS[family], key=lambda setting: float(np.median(gains(chosen_on, family, setting, SMALL))))


def results(objective: str, family: str, games: int) -> list[float] | None:
    """At the large budget: the default, its closest rival and TPE; at depth 2, where games are dear, TPE alone."""
    if games == LARGE and family not in (("TPE",) if objective == "depth2" else ("mirrored", "SPSA", "TPE")):
        return None
    setting = list(CONTENDERS["TPE"])[-1] if (family, games) == ("TPE", LARGE) else best_setting(objective, family)
    return gains(objective, family, setting, games)


def cell(found: list[float] | None) -> str:
    """The median, and a 95% margin for it."""
    if found is None:
        return ""
    return f"{np.median(found):+.0f} ±{1.96 * 1.253 * np.std(found, ddof=1) / np.sqrt(len(found)):.0f}"


def print_table(objectives: list[str]) -> None:
    columns = [(family, SMALL) for family in CONTENDERS] + [(family, LARGE) for family in ("mirrored", "SPSA", "TPE")]
    print("| objective | optimum | " + " | ".join(f"{family} {games // 1000}k" for family, games in columns) + " |")
    print("|---" * (len(columns) + 2) + "|")
    for objective in objectives:
        optimum = f"{LANDSCAPES[objective].headroom:+.0f}" if objective in LANDSCAPES else ""
        cells = [cell(results(objective, family, games)) for family, games in columns]
        print(f"| {objective} | {optimum} | " + " | ".join(cells) + " |", flush=True)


def plot(objectives: list[str]) -> Path:
    figure = make_subplots(
        -(-len(objectives) // 4), 4, subplot_titles=objectives, x_title="Games", y_title="Median Elo"
    )
    for index, objective in enumerate(objectives):
        for family, colour in zip(CONTENDERS, COLOURS, strict=False):
            medians = {
                games: np.median(found) for games in (SMALL, LARGE) if (found := results(objective, family, games))
            }
            style = {"line": {"color": colour}, "name": family, "showlegend": not index, "mode": "lines+markers"}
            figure.add_scatter(
                x=[0, *medians], y=[0, *medians.values()], row=index // 4 + 1, col=index % 4 + 1, **style
            )
    figure.update_layout(template="simple_white", margin={"t": 40}).write_html(path := RESULTS / "samplers.html")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objectives", nargs="*", default=OBJECTIVES, help=", ".join(OBJECTIVES))
    parser.add_argument("--again", action="store_true", help="forget the default sampler's results")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.filterwarnings("ignore", "WilcoxonPruner")
    RESULTS.mkdir(exist_ok=True)
    for objective in options.objectives if options.again else []:
        for path in RESULTS.glob(f"mirrored--*--{objective}--*.json"):
            path.unlink()
    print_table(options.objectives)
    print(f"\nPlot: {plot(options.objectives)}")


if __name__ == "__main__":
    main()
