"""Programs that stay alive between games: one for each thread that is playing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar


class Closable(Protocol):
    def close(self) -> None: ...


Member = TypeVar("Member", bound=Closable)


class Pool(Generic[Member]):
    def __init__(self, start: Callable[[], Member]) -> None:
        self._start = start
        self._idle: list[Member] = []
        self._closed = False

    def __reduce__(self) -> tuple[object, ...]:
        """Another machine starts its own."""
        return Pool, (self._start,)

    @contextmanager
    def member(self, new: bool = False) -> Iterator[Member]:
        """One that raised anything is not trusted again."""
        try:
            member = self._start() if new else self._idle.pop()
        except IndexError:
            member = self._start()
        try:
            yield member
        except BaseException:
            member.close()
            raise
        self._idle.append(member)
        if self._closed:
            self.close()

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()
