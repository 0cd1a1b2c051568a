"""Runs a user's Python game in a process of its own: `python function_host.py FILE FUNCTION`.

It answers each line `[seats, seed]` with one line of JSON. It imports nothing of evaltune's, so that the user's modules
may have any names.
"""

import importlib.util
import json
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any


def load(path: str, name: str) -> Any:
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    spec = importlib.util.spec_from_file_location(os.path.splitext(os.path.basename(path))[0], path)
    if not spec or not spec.loader:
        raise ImportError(f"{path} is not a Python file")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not callable(function := getattr(module, name)):
        raise TypeError(f"{name} is not a function")
    return function


def main() -> None:
    # The user's prints go to stderr, and its reads find nothing.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def reply(work: Callable[..., Any], *arguments: Any) -> None:
        try:
            message = {"result": work(*arguments)}
        except Exception as error:
            traceback.print_exception(type(error), error, None)
            frame = traceback.extract_tb(error.__traceback__)[-1]
            message = {
                "error": f"raised {type(error).__name__}: {error} ({os.path.basename(frame.filename)}:{frame.lineno})"
            }
        print(json.dumps(message), file=replies, flush=True)

    functions = []
    reply(lambda: functions.append(load(*sys.argv[1:])))
    for line in requests:
        reply(
            lambda *game: [None if score is None else float(score) for score in functions[0](*game)], *json.loads(line)
        )


if __name__ == "__main__":
    main()
