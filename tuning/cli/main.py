"""The `tune` command. Commands import what they need when they run, so that `--help` and `tune bot` start fast."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from itertools import chain
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from params.errors import InputError, TuneError
from sim.process.system import system
from tuning.cli import games, measuring, studies, targets
from tuning.cli.common import StrictCommand, print_error

GROUPS: dict[str, list[Callable[..., None]]] = {
    "Tune a bot": [studies.start, studies.status, studies.export, measuring.compare, studies.dashboard],
    "Set up a target": [targets.params, targets.init, targets.check, targets.play],
    "Look closer": [studies.report, measuring.explain, measuring.scan, measuring.league],
    "Manage studies": [studies.stop, studies.queue, studies.rename, studies.delete],
    "The built-in games": [games.bot, games.referee, games.replay, games.bench],
}


class _InGroups(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:  # typer's own types for these are private
        for title, functions in GROUPS.items():
            commands = {function.__name__: self.commands[function.__name__] for function in functions}
            with formatter.section(title):
                formatter.write_dl([(name.ljust(9), each.get_short_help_str(100)) for name, each in commands.items()])


app = typer.Typer(
    cls=_InGroups,
    help="Tune a game bot's numbers by self-play, and find out whether the result is better.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"evaltune {version('evaltune')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


for _command in chain(*GROUPS.values()):
    app.command(cls=StrictCommand)(_command)

_signals: list[int] = []


def _interrupt(number: int, _: object) -> None:
    _signals.append(number)
    if len(_signals) == 1:  # a second one would cut the cleaning up short
        raise KeyboardInterrupt


def _unraisable(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops what is raised inside a finaliser, so a signal that landed there is sent again."""
    if lost.exc_type is not KeyboardInterrupt:
        return sys.__unraisablehook__(lost)

    def again() -> None:
        _signals.clear()
        signal.raise_signal(signal.SIGINT)

    threading.Timer(0.02, again).start()


def exit_status(arguments: list[str]) -> int:
    try:
        app(arguments, prog_name="tune")
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except KeyboardInterrupt:
        return 130
    except (TuneError, OSError) as error:
        print_error(f"Error: {error}")
        return 2 if isinstance(error, InputError) else 1
    return 0


def _run() -> int:
    # The matrices here are tiny, and a BLAS pool would only take cores from the games.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.setswitchinterval(0.0005)  # a thread back from its kernel should not wait long for the GIL
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    for stop_signal in system.STOP_SIGNALS:
        if stop_signal.name != "SIGHUP" or signal.getsignal(stop_signal) != signal.SIG_IGN:  # nohup
            signal.signal(stop_signal, _interrupt)
    sys.unraisablehook = _unraisable
    status = exit_status(sys.argv[1:])
    _signals.append(0)
    try:
        sys.stdout.flush()
    except OSError:
        return status or 1
    return status


def main() -> NoReturn:
    status = 130
    try:
        status = _run()
    except Exception:
        if not _signals:  # an interrupt inside a library can come out as any error
            status = 1
            traceback.print_exc()
    finally:
        try:
            sys.stderr.flush()
        finally:
            os._exit(status)  # a normal exit would wait for threads that are still in a game or in the compiler
