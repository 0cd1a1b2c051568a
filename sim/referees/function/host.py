"""Runs a user's Python game in a process of its own: `python host.py DESCRIPTOR`.

The first message says what to load, and each later one asks for games. It imports nothing of evaltune's, so that the
user's modules may have any names.
"""

import importlib.machinery
import importlib.util
import multiprocessing.connection
import os
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import repeat
from multiprocessing.connection import Connection
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np

REPORT_SECONDS = 0.1

Values = dict[str, object]
Play = Callable[..., object]
Failure = tuple[str, str]  # a reason, and a traceback
# A seat: its usual values, then by probed knob its name and options (none for a float, int for an int), then the table.
Seat = tuple[Values, list[tuple[str, object]], bytes]

time_checks: list[Callable[[], None]] = []  # of the games in play, for the thread that watches the clock


class Request(NamedTuple):
    seats: list[Seat]
    seeds: bytes


class WrongAnswer(Exception):
    pass


def import_as_they_were(sources: Mapping[str, bytes]) -> None:
    class Loader(importlib.machinery.SourceFileLoader):
        def get_code(self, fullname: str) -> CodeType:
            return self.source_to_code(sources[self.path], self.path)

    class Finder:
        @staticmethod
        def find_spec(
            name: str, path: Sequence[str] | None, target: ModuleType | None = None
        ) -> importlib.machinery.ModuleSpec | None:
            spec = importlib.machinery.PathFinder.find_spec(name, path)
            if not spec or spec.origin not in sources or name in sys.builtin_module_names:
                return None
            spec.loader = Loader(name, str(spec.origin))
            return spec

    sys.meta_path.insert(0, Finder)


def load(search_path: list[str], sources: Mapping[str, bytes], function: bytes | tuple[str, str]) -> Play:
    sys.path[:0] = search_path
    import_as_they_were(sources)
    if isinstance(function, bytes):
        return pickle.loads(function)[0]
    path, name = function
    module = ModuleType(os.path.splitext(os.path.basename(path))[0])
    sys.modules[module.__name__], module.__file__ = module, path
    exec(compile(sources[path], path, "exec"), vars(module))
    if not callable(play := getattr(module, name)):
        raise TypeError(f"{name} is not a function")
    return play


def failure(error: BaseException) -> Failure:
    if isinstance(error, WrongAnswer):
        return str(error), ""
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename != __file__]
    place = f" ({os.path.basename(frames[-1].filename)}:{frames[-1].lineno})" if frames else ""
    lines = [
        "Traceback (most recent call last):\n",
        *traceback.format_list(frames[-6:]),
        *traceback.format_exception_only(error),
    ]
    return f"raised {type(error).__name__}: {error}{place}"[:1000], "".join(lines)[-2000:]


def seat_values(seat: Seat, count: int) -> Iterator[Values]:
    values, knobs, table = seat
    if not knobs:
        return map(dict, repeat(values, count))
    codes = memoryview(table).cast("d")
    columns: dict[str, Iterator[object]] = {name: repeat(value) for name, value in values.items()}
    for column, (name, options) in enumerate(knobs):
        numbers = codes[column :: len(knobs)].tolist()
        if isinstance(options, tuple):
            columns[name] = map(options.__getitem__, map(int, numbers))
        else:
            columns[name] = map(int, numbers) if options is int else iter(numbers)
    return map(dict, map(zip, repeat(list(columns)), zip(*columns.values(), strict=False)))


def checked(answer: object, seats: int) -> list[float]:
    try:
        scores = [float("nan") if score is None else float(score) for score in answer]  # type: ignore[attr-defined]
    except (TypeError, ValueError):
        scores = []
    if len(scores) != seats or isinstance(answer, str | dict):
        raise WrongAnswer(f"returned {answer!r:.80}, where it should return a list of {seats} scores, one a seat")
    return scores


def watch_the_clock(timeout: float) -> None:
    while True:
        time.sleep(min(timeout / 10, 0.5))
        for check in list(time_checks):
            check()


def play_each(play: Play, request: Request, timeout: float, connection: Connection) -> None:
    """Reports as it goes: the scores since the last report, and the failure of the game after them, if any."""
    seeds = memoryview(request.seeds).cast("q").tolist()
    seats = len(request.seats)
    scores: list[float] = []
    reported = began = time.monotonic()

    def report_if_late() -> None:
        if time.monotonic() - began > timeout:
            frame = sys._current_frames()[threading.main_thread().ident or 0]
            stack = [each for each in traceback.extract_stack(frame) if each.filename != __file__]
            connection.send((scores, ("timed out", "".join(traceback.format_list(stack[-3:]))), True))
            os._exit(1)

    time_checks.append(report_if_late)
    for seed, *seated in zip(seeds, *(seat_values(seat, len(seeds)) for seat in request.seats), strict=False):
        began, problem = time.monotonic(), None
        if began - reported > REPORT_SECONDS:
            connection.send((scores, None, False))
            scores, reported = [], began
        try:
            scores += checked(play(seated, seed), seats)
        except Exception as error:
            problem = failure(error)
        if problem:
            connection.send((scores, problem, False))
            scores = []
    time_checks.clear()
    if scores:
        connection.send((scores, None, False))


def seat_arrays(seat: Seat, count: int) -> "dict[str, np.ndarray]":
    import numpy as np

    values, knobs, table = seat
    columns = np.frombuffer(table).reshape(count, len(knobs)).T.copy()

    def decoded(options: object, codes: "np.ndarray") -> "np.ndarray":
        if isinstance(options, tuple):
            is_mixed = len(set(map(type, options))) > 1
            return np.array(options, object if is_mixed else None)[codes.astype(int)]
        return codes.astype(np.int64) if options is int else codes

    probed = {name: decoded(options, column) for (name, options), column in zip(knobs, columns, strict=True)}
    return {name: probed[name] if name in probed else np.full(count, value) for name, value in values.items()}


def play_together(play: Play, request: Request, timeout: float, connection: Connection) -> None:
    import numpy as np

    seeds = np.frombuffer(request.seeds, np.int64).copy()
    shape = len(seeds), len(request.seats)
    try:
        answer = play([seat_arrays(seat, len(seeds)) for seat in request.seats], seeds)
        scores = np.asarray(answer)
        if scores.dtype.kind not in "biuf" or scores.shape != shape:
            raise WrongAnswer(
                f"returned {type(answer).__name__} of {scores.dtype} with the shape {scores.shape}, where it should "
                f"return numbers with the shape {shape}: a row a game and a column a seat"
            )
        connection.send((scores.astype(float), None, False))
    except Exception as error:
        connection.send(([], failure(error), False))


def main() -> None:
    connection = getattr(multiprocessing.connection, "PipeConnection", Connection)(int(sys.argv.pop()))  # on Windows
    os.dup2(2, 1)  # the user's prints go to stderr, and its reads find nothing
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    *loading, batched, timeout = connection.recv()
    try:
        play = load(*loading)
    except Exception as error:
        connection.send(([], failure(error), True))
        return
    connection.send(([], None, False))
    threading.Thread(target=watch_the_clock, args=(timeout,), daemon=True).start()
    while True:
        (play_together if batched else play_each)(play, Request(*connection.recv()), timeout, connection)


if __name__ == "__main__":
    main()
