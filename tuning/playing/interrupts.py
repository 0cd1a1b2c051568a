"""Stop signals are put off until play can stop cleanly. Raised at just any line, they can leave a lock half taken."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sim.process.system import system

_received: list[int] = []


def check() -> None:
    if _received and threading.current_thread() is threading.main_thread():
        raise KeyboardInterrupt


@contextmanager
def deferred() -> Iterator[None]:
    """Inside, a signal that has a Python handler only makes `check` raise. The handler gets it on the way out."""
    on_main = threading.current_thread() is threading.main_thread()
    handlers = {
        each: handler for each in system.STOP_SIGNALS if on_main and callable(handler := signal.getsignal(each))
    }
    for each in handlers:
        signal.signal(each, lambda number, _: _received.append(number))
    try:
        yield
    finally:
        first = _received[:1] if on_main else []
        try:
            for number in first:
                handlers[signal.Signals(number)](number, None)
        finally:
            for each, handler in handlers.items():
                signal.signal(each, handler)
            if on_main:
                _received.clear()
