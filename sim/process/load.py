"""How long a program was ready to run but had no core. That time is the machine's, and not the program's."""

import os
from contextlib import suppress
from pathlib import Path

CAN_TELL_WAITING = os.path.exists("/proc/self/schedstat")  # Linux


def seconds_waiting(pid: int) -> dict[str, float]:
    """By thread, so far, with those of its children. Empty where the system does not say."""
    found = {}
    for task in Path(f"/proc/{pid}/task").glob("*"):
        with suppress(OSError):  # threads come and go
            found[task.name] = int((task / "schedstat").read_bytes().split()[1]) / 1e9
            for child in (task / "children").read_bytes().split():
                found |= seconds_waiting(int(child))
    return found


def longest_wait(before: dict[str, float], after: dict[str, float]) -> float:
    return max((seconds - before.get(thread, 0) for thread, seconds in after.items()), default=0)
