"""Progress on stderr: one line that redraws itself on a terminal, and a plain line now and then elsewhere."""

import contextlib
import shutil
import sys
import time
from collections import deque

PLAIN_SECONDS = 10.0
QUIET_SECONDS = 1.5  # a preparation shorter than this is not worth announcing


def warn(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(max(0.0, seconds)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


class Progress:
    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._drawn = False
        self.begin("")

    def begin(self, phase: str, games: int | None = None, seconds: float | None = None, later: float = 0) -> None:
        """A phase that ends after so many games or seconds. `later` is the time that is known to come after it."""
        self._phase, self._games, self._seconds, self._later = phase, games, seconds, later
        self.played, self.detail = 0, ""
        self.began = time.monotonic()
        self._history = deque([(self.began, 0)], maxlen=200)
        self._next_print = self.began + QUIET_SECONDS

    def skip(self, games: int) -> None:
        """Games that an earlier run played."""
        self.played += games

    def line(self) -> str:
        if not self._games and not self._seconds:
            return f"{self._phase}... {duration(time.monotonic() - self.began)}"
        (then, before), (now, after) = self._history[0], self._history[-1]
        rate = (after - before) / max(now - then, 1e-6)
        parts = [f"{self.played:,} games", f"{rate:,.{0 if rate > 20 else 1}f} games/s"]
        if self._seconds:
            parts.append(f"{duration(max(0, self._seconds - (time.monotonic() - self.began)) + self._later)} left")
        elif rate and self._games:
            parts.append(f"{duration((self._games - self.played) / rate)} left")
        return f"{self._phase}: " + ", ".join(filter(None, [*parts, self.detail]))

    def tick(self, games: int) -> None:
        now = time.monotonic()
        self.played += games
        self._history.append((now, self._history[-1][1] + games))
        if now < self._next_print or not self._phase:
            return
        self._next_print = now + (0.2 if self._on_terminal else PLAIN_SECONDS)
        with contextlib.suppress(OSError):  # losing the terminal is no reason to lose the study
            if self._on_terminal:
                self._drawn = True
                print(
                    f"\r\x1b[K{self.line()[: shutil.get_terminal_size().columns - 1]}",
                    end="",
                    file=sys.stderr,
                    flush=True,
                )
            else:
                warn(self.line())

    def clear(self) -> None:
        if self._drawn:
            self._drawn = False
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
