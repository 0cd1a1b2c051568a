"""The `tune` command. Commands import what they need when they run, so that `--help` and `tune bot` start fast."""

import contextlib
import os
import signal
import sys
from typing import NoReturn

import typer

from params.errors import InputError, RunError
from tuning.cli import games, measuring, starting, studies, targets

app = typer.Typer(
    help="Tune a game bot's numbers by self-play, and find out whether the result is better.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in (
    starting.start,
    studies.status,
    studies.export,
    studies.dashboard,
    studies.report,
    studies.stop,
    studies.delete,
    measuring.compare,
    measuring.scan,
    targets.params,
    targets.init,
    targets.check,
    targets.play,
    games.bot,
    games.referee,
    games.replay,
    games.bench,
):
    app.command()(_command)


def _interrupt(*_: object) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second one would cut the cleaning up short
    raise KeyboardInterrupt


def exit_status(arguments: list[str]) -> int:
    try:
        app(arguments, prog_name="tune")
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except KeyboardInterrupt:
        return 130
    except (InputError, RunError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


def main() -> NoReturn:
    # The matrices here are tiny, and a BLAS pool would only take cores from the games.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.setswitchinterval(0.0005)  # a thread back from its kernel should not wait long for the GIL
    for stop_signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop_signal != signal.SIGHUP or signal.getsignal(stop_signal) != signal.SIG_IGN:  # nohup
            signal.signal(stop_signal, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = exit_status(sys.argv[1:])
    finally:
        if processes := sys.modules.get("sim.outside.process"):
            processes.end_all_programs()
    try:
        sys.stdout.flush()
    except OSError:
        status = status or 1
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # a normal exit would wait for threads that are still in a game or in the compiler
