"""Programs and cores. Time in which one was ready to run but had no core is the machine's, and not the program's."""

import ctypes
import os
import sys
from contextlib import suppress
from functools import cache

CAN_TELL_WAITING = os.path.exists("/proc/self/schedstat")  # Linux
THIS_THREAD = 0
LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _threads(pid: int) -> list[str]:
    try:
        return os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []


def _words_by_thread(pid: int, file: str) -> dict[str, list[bytes]]:
    """Without pathlib or buffers, since this may be done in every turn of a game."""
    found = {}
    for thread in _threads(pid):
        with suppress(OSError):  # threads come and go
            descriptor = os.open(f"/proc/{pid}/task/{thread}/{file}", os.O_RDONLY)
            try:
                found[thread] = os.read(descriptor, 1 << 16).split()
            finally:
                os.close(descriptor)
    return found


def descendants(pid: int) -> list[int]:
    children = [int(child) for words in _words_by_thread(pid, "children").values() for child in words]
    return children + [each for child in children for each in descendants(child)]


def seconds_waiting(pid: int) -> dict[str, float]:
    """By thread, so far, with those of its children. Empty where the system does not say."""
    threads = (_words_by_thread(each, "schedstat") for each in (pid, *descendants(pid)))
    return {thread: int(words[1]) / 1e9 for found in threads for thread, words in found.items() if words}


def longest_wait(before: dict[str, float], after: dict[str, float]) -> float:
    return max((seconds - before.get(thread, 0) for thread, seconds in after.items()), default=0)


class OneCore:
    """Keeps this thread and the programs that it takes turns with on one core, for as long as their turns are short.

    Left alone, Linux wakes each on whichever core is idle, and waking that core takes longer than such a turn.
    """

    def __init__(self) -> None:
        self._allowed: set[int] = set()
        self._kept: list[int] = []
        self._may_keep = True  # only once

    def keep(self, pids: list[int]) -> None:
        """Unless one has several threads, and so a use for more cores."""
        if sys.platform == "linux" and self._may_keep:
            self._may_keep = False
            self._allowed = os.sched_getaffinity(THIS_THREAD)
            if len(self._allowed) > 1 and all(len(_threads(pid)) == 1 for pid in pids):
                self._kept = [*pids, THIS_THREAD]
                self._allow({_libc().sched_getcpu()})

    def _allow(self, cores: set[int]) -> None:
        for pid in self._kept:
            if sys.platform == "linux":
                with suppress(OSError):
                    os.sched_setaffinity(pid, cores)

    def let_go(self) -> None:
        self._allow(self._allowed)
        self._kept, self._may_keep = [], False

    def close(self) -> None:
        """Once the programs have ended."""
        self._kept = self._kept[-1:]
        self.let_go()
