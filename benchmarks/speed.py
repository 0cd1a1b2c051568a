"""The engines' speed, taken in turns with other programs so that the ratios hold on a noisy machine.

    python -m benchmarks.speed [--beside "COMMAND" ...]

Each COMMAND prints one JSON object of rates: an older checkout's `tune bench --json`, say, or another engine.
"""

import argparse
import json
import shlex
import subprocess

import numpy as np

from benchmarks.running import TUNE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", action="append", default=[], metavar="COMMAND")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    commands = {"tune bench": [*TUNE, "bench", "--json"]} | {text: shlex.split(text) for text in options.beside}
    rounds = [
        {name: json.loads(subprocess.check_output(command)) for name, command in commands.items()}
        for _ in range(options.rounds)
    ]
    for name in commands:
        print(name)
        for key in rounds[0][name]:
            rates = [each[name][key] for each in rounds]
            print(f"  {key}: {np.median(rates):,.1f} (from {min(rates):,.1f} to {max(rates):,.1f})")


if __name__ == "__main__":
    main()
