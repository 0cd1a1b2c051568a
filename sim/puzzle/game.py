"""The puzzle as a built-in game, and its targets' efforts, pools and default plans."""

from collections.abc import Iterator, Sequence

from params.puzzle import BEAM_SCHEMA, EVAL_SCHEMA, MCTS_SCHEMA, SOLO_SCHEMA
from params.schema import Value, Values
from sim.contest.game import BuiltInTarget, Game
from sim.contest.table import Bot, GameRecord, Table
from sim.contract import Efforts, Floats, Frame, Opponent, Plan, Player, Seeds
from sim.puzzle.records import bot_records, new_memory
from sim.puzzle.submission import submission


def _style(**changes: Value) -> Player:
    return Player(EVAL_SCHEMA.completed(changes), bot="eval")


def _beam_style(**changes: Value) -> Player:
    return Player(BEAM_SCHEMA.completed(changes), bot="beam")


STACKING: Values = {"strike_points": 1500, "align": 0, "centre": 0, "height": -8, "combo": 200, "open_2": 80}
POOL = (
    Opponent("start", weight=2),
    Opponent("rusher", _style(strike_points=800, strike_defence_enemy=800, strike_defence_points=400, combo=150)),
    Opponent("builder", _style(strike_points=4200, strike_defence_points=1500, combo=250, mix_total_points=0.6)),
    Opponent("planner", _beam_style(beam_width=16, beam_threat_depth=0, strike_points=1500)),
    Opponent("stacker", _style(**STACKING), held_out=True),
)
# A beam beats the depth-first styles nine games in ten, which would say little about it.
BEAM_POOL = (
    Opponent("start", weight=2),
    Opponent("rusher", _beam_style(strike_points=1200, beam_points_cap=1700, beam_discount=0.75, beam_threat_depth=0)),
    Opponent("builder", _beam_style(strike_points=4200, beam_points_cap=8000, beam_discount=0.95)),
    Opponent("stacker", _beam_style(**STACKING), held_out=True),
)


class PuzzleEval(BuiltInTarget):
    bot = "eval"
    symmetric = True
    schema = EVAL_SCHEMA
    opponents: tuple[Opponent, ...] = POOL
    efforts = Efforts("depth1", "depth2", "depth3", "contest", costs=(1, 6, 70, 300))
    # One stage: what depth 2 teaches costs more at `contest` than its cheap games save.
    plan = Plan(225, ("depth3",), "contest", 1600)

    def play_own(self, players: Sequence[Player], effort: str, seeds: Seeds, scores: Floats) -> None:
        from sim.puzzle import kernels

        is_depth_first = all(player.bot == "eval" for player in players)
        play = kernels.play_depth_first_games if is_depth_first else kernels.play_games
        play(bot_records(players, effort, len(seeds)), seeds, self.memory(new_memory), scores)

    def submission(self, values: Values) -> str:
        return submission(values) if self.bot == "eval" else super().submission(values)


class PuzzleSolo(PuzzleEval):
    version = "2"
    seats = 1
    seats_programs = False
    schema = SOLO_SCHEMA
    opponents = ()
    plan = Plan(120, ("depth2", "depth3"), "contest", 1200)

    def __init__(self, name: str, game: Game) -> None:
        super().__init__(name, game)
        self.real_game = PuzzleEval("puzzle-eval", game)

    def play_own(self, players: Sequence[Player], effort: str, seeds: Seeds, scores: Floats) -> None:
        from sim.puzzle import kernels

        kernels.play_alone(bot_records(players, effort, len(seeds)), seeds, self.memory(new_memory), scores)


class PuzzleMcts(PuzzleEval):
    bot = "mcts"
    schema = MCTS_SCHEMA
    efforts = Efforts("tiny", "quick", "fast", "slow", "contest")
    plan = Plan(450, ("tiny", "quick"), "fast", 500)


class PuzzleBeam(PuzzleMcts):
    bot = "beam"
    schema = BEAM_SCHEMA
    opponents = BEAM_POOL


TARGETS = {"puzzle-eval": PuzzleEval, "puzzle-solo": PuzzleSolo, "puzzle-mcts": PuzzleMcts, "puzzle-beam": PuzzleBeam}


class Puzzle(Game):
    name = "puzzle"
    targets = TARGETS
    legend = "Player 1 is on the left. 1 to 5 are colours, and 0 is a skull, which the other player's points send."

    def table(self, seed: int, is_recorded: bool = True) -> Table:
        from sim.puzzle import protocol

        return protocol.Table(seed, is_recorded)

    def bot(self, player: Player, effort: str) -> Bot:
        from sim.puzzle import bot

        return bot.Bot(player, effort)

    def differences(self, record: GameRecord) -> Iterator[str]:
        from sim.puzzle import protocol

        return protocol.check(record)

    def frames(self, record: GameRecord) -> list[Frame]:
        from sim.puzzle import protocol

        return protocol.frames(record)

    def ending(self, results: list[int]) -> str:
        stuck = [
            f"Player {seat} had no room for the pair where it was put." for seat in (1, 2) if not results[seat - 1]
        ]
        return " ".join(stuck) or "The turns ran out, so the points decide."

    def speeds(self) -> dict[str, float]:
        from sim.puzzle import bench

        return bench.figures()
