"""A program that stays alive and answers each line with a line."""

from sim.process.program import Launch, Program


class Resident:
    """It starts when it is first asked, and again after `close` or when it is to be launched in another way."""

    def __init__(self) -> None:
        self._program: Program | None = None
        self._launch: Launch | None = None

    def ask(self, launch: Launch, line: bytes, seconds: float) -> str:
        if launch is not self._launch:
            if launch != self._launch:
                self.close()
            self._launch = launch
        self._program = self._program or Program(launch)
        return self._program.exchange(line, seconds)

    def stderr(self) -> str:
        return self._program.stderr.text() if self._program else ""

    def close(self) -> None:
        if self._program:
            self._program.close()
        self._program = None
