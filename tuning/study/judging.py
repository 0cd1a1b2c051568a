"""The verdict: the recommendation against the starting values, on seeds that nothing was searched on."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from params.errors import RunError
from params.schema import Values
from sim.contract import Player, Target
from sim.process import clock
from tuning.judge.comparison import samples_in
from tuning.judge.matches import input_rows, judged, objections
from tuning.judge.results import Interval, MatchResult, Measure, OpponentChange, Verdict
from tuning.judge.statistics import LAST_LOOK, LOOKS, error_allowed, errors_at_look
from tuning.playing.arena import Arena, Done
from tuning.playing.faults import FaultLog
from tuning.playing.matches import Match, Played, games_per_sample
from tuning.playing.seeds import SeedStream
from tuning.playing.workers import Threads, default_jobs
from tuning.records.journal import (
    InputRows,
    Judgement,
    Looks,
    Scores,
    StageRecord,
    input_rows_key,
    lost_games_key,
    scores_key,
)
from tuning.records.settings import Attempt, PoolOpponent, Settings
from tuning.study.side_games import RESULT, START, played_again, population_ratings, unread_knobs
from tuning.study.stage import Context
from tuning.study.watcher import Phase

SHARE_OF_SEARCH, FEWEST_GAMES, MOST_GAMES = 0.25, 100, 4000  # of the main match
SAMPLES_PER_PART, MOST_PARTS = 10, 200  # a part is what is written down, and so the most that a kill can lose
# The games of each side against a pool opponent and against an unseen one, as shares of the main match.
POOL_SHARE, HELD_OUT_SHARE = 0.1, 0.25
LIKELY_MARGIN = 0.84  # standard errors by which a gain must pass a boundary, for four matches in five to find it
MOST_GAMES_SUGGESTED = 100_000
MOST_ROWS = 100_000  # of solo scores that are kept by seed


def main_games(attempt: Attempt, search_games: int) -> int:
    return attempt.verdict_games or min(MOST_GAMES, max(FEWEST_GAMES, int(SHARE_OF_SEARCH * search_games)))


def _others(settings: Settings) -> dict[int, tuple[PoolOpponent, float]]:
    return {
        index: (opponent, HELD_OUT_SHARE if opponent.held_out else POOL_SHARE)
        for index, opponent in enumerate(settings.opponents)
        if opponent.player != Player(settings.start)
    }


def matches_in_verdict(settings: Settings, target: Target) -> float:
    """Of the last attempt, in the size of its main match."""
    further_matches = [len(settings.attempts) > 1, bool(target.real_game), settings.start != target.schema.defaults()]
    against_others = 2 * sum(share for _, share in _others(settings).values())
    return 1 + further_matches.count(True) + against_others


def verdict_games(settings: Settings, target: Target, search_games: int) -> int:
    """About how many the last attempt's verdict takes in all."""
    return round(main_games(settings.attempts[-1], search_games) * matches_in_verdict(settings, target))


def is_to_go_on(judgement: Judgement, attempt: Attempt) -> bool:
    is_open = judgement.verdict.result == "inconclusive"
    return is_open and judgement.looks is not None and judgement.looks.taken < attempt.last_look


class Judging:
    def __init__(self, context: Context, stages: Sequence[StageRecord], earlier: Sequence[Judgement]) -> None:
        self._context = context
        self._settings = context.settings
        self._target = context.arena.target
        self._stage = stages[-1]
        self._earlier = earlier
        self._attempt = len(earlier) + 1
        self._plan = self._settings.attempts[len(earlier)]
        self._effort = self._plan.verdict_effort
        used = earlier[-1].verdict_seeds_used if earlier else 0
        self._seeds = SeedStream("verdict", self._settings.choices.seed, used, self._target.starts)
        search_games = self._stage.games - (earlier[-1].games if earlier else 0)
        self._samples = samples_in(self._target, main_games(self._plan, search_games), self._seeds)
        games = verdict_games(self._settings, self._target, search_games)
        self._phase = Phase(f"Verdict at {self._effort}", games, judging=True, stages=list(stages))
        self._looks: Looks | None = None

    def run(self) -> Judgement:
        self._context.watcher.begins(self._phase)
        start = self._settings.start
        unread = unread_knobs(self._context, self._stage)
        new = self._settings.within_constraints(self._stage.params | {name: start[name] for name in unread.proven})
        self._build_together(new, *(earlier.params for earlier in self._earlier[-1:]))
        params, against_previous = self._retained(new)
        found = self._unchanged() if params == start else self._on_fresh_games(params)
        verdict = found.model_copy(
            update={
                "against_previous": against_previous,
                "against_default": self._against_default(params, found.games),
                "kept": ("previous" if params == self._earlier[-1].params else "new") if self._earlier else None,
                "unread": unread.proven or None,
                "silent": unread.suspected or None,
                "population": population_ratings(self._context.arena, self._settings, self._stage, params),
            }
        )
        return Judgement(
            verdict=verdict,
            params=params,
            games=self._stage.games,
            verdict_seeds_used=self._seeds.used,
            looks=self._looks,
        )

    def gone_on(self, judgement: Judgement) -> Judgement:
        """A verdict that was left open, after more games of its main match. Its earlier games count as they fell."""
        assert judgement.looks
        self._looks = judgement.looks
        self._phase.games = self._looks.samples(self._plan.last_look) * games_per_sample(self._target)
        self._context.watcher.begins(self._phase)
        self._build_together(judgement.params)
        tuned, start = Player(judgement.params), Player(self._settings.start)
        main, found = self._by_looks(tuned, start, self._plan.last_look, math.inf)
        self._keep_games(main, found, tuned, start)
        verdict = judgement.verdict.model_copy(update={**dict(found), "games_needed": self._games_needed(found)})
        return judgement.model_copy(update={"verdict": verdict, "looks": self._looks})

    def _build_together(self, *sets: Values) -> None:
        """With all that they may meet."""
        rivals = [self._settings.start, self._target.schema.defaults()]
        if any(values != rival for values in sets for rival in rivals):
            players = list(map(Player, [*sets, *rivals]))
            self._aside("Building the bot", lambda: self._target.builds.make_together(players, self._effort))

    def _unchanged(self) -> Verdict:
        """There is nothing to compare, so no game is played."""
        return Verdict(
            **dict(Measure.of(Interval(0, 0, 0), 0, self._settings.solo, self._settings.relative)),
            result="inconclusive",
            effort=self._effort,
            speed=self._target.efforts.speed_of(self._effort),
            note="nothing changed",
            too_few=True,
            attempt=self._attempt,
            error_allowed=error_allowed(self._attempt),
            opponents=[],
        )

    def _on_fresh_games(self, params: Values) -> Verdict:
        tuned = Player(params)
        start = Player(self._settings.start)
        for opponent, _ in _others(self._settings).values():
            if opponent.bot:  # compiling it would look like a verdict that hangs
                self._aside(self._target.preparation, partial(self._target.prepare, opponent.player))
        main, found = self._main_match(tuned, start)
        if main.void_games == main.games:
            raise RunError("No game of the verdict had a result, because the referee failed.")
        matches = {}
        for index, (opponent, share) in _others(self._settings).items():
            seeds = self._seeds.take(math.ceil(len(main.seeds) * share))
            for side, player in (("start", start), ("tuned", tuned)):
                matches[f"{side}-{index}"] = Match(player, opponent.player, self._effort, seeds)
        played = self._played(matches)
        real_games = self._real_games(tuned, start)
        self._keep_games(main, found, tuned, start)
        return Verdict(
            **dict(self._with_earlier_evidence(found, params)),
            games_needed=self._games_needed(found),
            attempt=self._attempt,
            error_allowed=error_allowed(self._attempt),
            opponents=[
                _change(opponent, *(self._judged(played[f"{side}-{index}"]) for side in ("start", "tuned")))
                for index, (opponent, _) in _others(self._settings).items()
            ],
            real_games=real_games,
        )

    def _aside(self, name: str, work: Callable[[], Done]) -> Done:
        self._context.watcher.begins(Phase(name))
        done = self._context.arena.wait_for(work)
        self._context.watcher.begins(self._phase)
        return done

    def _keep_games(self, main: Played, found: MatchResult, tuned: Player, start: Player) -> None:
        journal = self._context.journal
        if main.solo and (self._target.starts or main.games <= MOST_ROWS):
            rows = input_rows(self._target, [((RESULT, START), main)])
            journal.write(input_rows_key(self._attempt), InputRows(rows=rows))
        kept = journal.read(lost_games_key(self._attempt))
        if found.losses and self._target.seats_programs and not (kept and found.losses[0].seed in kept.logs):
            replaying = partial(played_again, self._target, tuned, start, found)
            journal.write(lost_games_key(self._attempt), self._aside("Playing lost games again", replaying))

    def _main_match(self, tuned: Player, start: Player) -> tuple[Played, MatchResult]:
        if not self._plan.verdict_seconds:
            played = self._played({"start": self._match(tuned, start)})["start"]
            return played, self._judged(played, self._attempt)
        self._looks = Looks(first_seed=self._seeds.used, planned=self._samples)
        self._seeds.used += self._looks.samples(LAST_LOOK)
        seconds = self._plan.verdict_seconds / matches_in_verdict(self._settings, self._target)
        return self._by_looks(tuned, start, LOOKS, seconds)

    def _by_looks(self, tuned: Player, start: Player, last_look: int, seconds: float) -> tuple[Played, MatchResult]:
        """It stops at the first look that decides it, or if another would not fit in the time."""
        assert self._looks
        looks = self._looks
        seeds = SeedStream("verdict", self._settings.choices.seed, looks.first_seed, self._target.starts)
        began = clock.now()
        parts: list[Played] = []
        for look in range(1, last_look + 1):
            if samples := looks.samples(look) - looks.samples(look - 1):
                parts += self._played({f"look-{look}": Match(tuned, start, self._effort, seeds.take(samples))}).values()
            played = Played.joined(parts)
            found = judged(self._target, played, self._effort, self._attempt, look)
            has_time_for_another = (clock.now() - began) * (look + 1) / look < seconds
            if found.result != "inconclusive" or not (has_time_for_another or found.too_few):
                break
        self._looks = looks.model_copy(update={"taken": look})
        return played, found

    def _against_default(self, params: Values, main_games: int) -> MatchResult | None:
        """A gain on a poor start may still leave the bot below its defaults."""
        defaults = self._target.schema.defaults()
        if self._settings.start == defaults:
            return None
        samples = main_games // games_per_sample(self._target) or self._samples
        match = Match(Player(params), Player(defaults), self._effort, self._seeds.take(samples))
        found = self._judged(self._played({"default": match})["default"], self._attempt)
        return found.model_copy(update={"against": "the defaults"})

    def _games_needed(self, found: MatchResult) -> int | None:
        """If the gain is as large as it looks. Further games on the same few starts would tell little."""
        gain, low, high = found.gain
        looks = self._looks
        if not looks or self._target.starts or found.result != "inconclusive" or gain <= 0:
            return None
        error = (high - low) / 2 / errors_at_look(error_allowed(1), looks.taken)
        needed = errors_at_look(error_allowed(self._attempt), LAST_LOOK) + LIKELY_MARGIN
        samples = looks.samples(looks.taken) * (error * needed / gain) ** 2
        samples = max(samples, looks.samples(max(looks.reaching(samples), min(looks.taken + 1, LAST_LOOK))))
        games = round(samples) * games_per_sample(self._target) - found.games
        return games if 0 < games < MOST_GAMES_SUGGESTED else None

    def _match(self, first: Player, second: Player) -> Match:
        return Match(first, second, self._effort, self._seeds.take(self._samples))

    def _judged(self, played: Played, attempt: int = 1) -> MatchResult:
        return judged(self._target, played, self._effort, attempt)

    def _retained(self, new: Values) -> tuple[Values, MatchResult | None]:
        """An extension's values replace the earlier result only if they do at least as well against it."""
        if not self._earlier or new == (previous := self._earlier[-1].params):
            return new, None
        played = self._played({"previous": self._match(Player(new), Player(previous))})["previous"]
        holds = played.leads(-1).sum() >= 0 and not objections(self._target, played)
        return new if holds else previous, self._judged(played)

    def _with_earlier_evidence(self, found: MatchResult, params: Values) -> MatchResult:
        """Values that were shown to be better stay so, unless they are now shown to be worse."""
        last = self._earlier[-1] if self._earlier else None
        same = last and (last.params, last.verdict.effort, last.verdict.result) == (params, found.effort, "better")
        if not same or found.result != "inconclusive" or found.note:
            return found
        return found.model_copy(
            update={"result": "better", "note": "an earlier verdict found these same values better"}
        )

    def _real_games(self, tuned: Player, start: Player) -> MatchResult | None:
        if not (real := self._target.real_game):
            return None
        own = self._context.arena
        with closing(Threads(real, min(own.workers.slots(), default_jobs()))) as workers:
            arena = Arena(real, workers, FaultLog(real), start, own.tick)
            match = Match(tuned, start, self._effort, self._seeds.take(self._samples * 2 // games_per_sample(real)))
            return judged(real, self._played({"real": match}, arena)["real"], self._effort)

    def _played(self, matches: dict[str, Match], arena: Arena | None = None) -> dict[str, Played]:
        journal = self._context.journal
        arena = arena or self._context.arena
        size = max(SAMPLES_PER_PART, self._samples // MOST_PARTS)
        parts = {name: list[Played]() for name in matches}
        tickets = []
        for name, match in matches.items():
            for number, at in enumerate(range(0, len(match.seeds), size)):
                key = scores_key(self._attempt, name, number)
                part = match.part(at, at + size)
                stored = journal.read(key)
                scores = stored.scores if stored and stored.scores.shape[1] == len(part.seeds) else None
                ticket = arena.submit(part, scores)
                if stored and scores is not None and stored.seconds is not None:
                    ticket.seconds = stored.seconds
                tickets.append((name, key, scores is not None, ticket))
        for name, key, was_stored, ticket in tickets:
            parts[name].append(arena.result(ticket))
            self._phase.played += ticket.games
            if not was_stored:
                journal.write(
                    key, Scores(scores=ticket.scores, seconds=ticket.seconds if self._settings.solo else None)
                )
        return {name: Played.joined(each) for name, each in parts.items()}


def _change(opponent: PoolOpponent, start: MatchResult, tuned: MatchResult) -> OpponentChange:
    before, after = start.interval, tuned.interval
    change = after.middle - before.middle
    return OpponentChange(
        name=opponent.name,
        held_out=opponent.held_out,
        start_elo=before.middle,
        tuned_elo=after.middle,
        elo=change,
        elo_low=change - math.hypot(after.middle - after.low, before.high - before.middle),
        elo_high=change + math.hypot(after.high - after.middle, before.middle - before.low),
        games=start.games + tuned.games,
    )
