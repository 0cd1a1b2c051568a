"""`python seat.py SEAT.json [ARGUMENT]...`: starts a bot for a referee, on Windows."""

import json
import os
import subprocess
import sys

if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as file:
        command, folder, environment, stderr, failed = json.load(file)
    with open(stderr, "ab") as errors:
        status = subprocess.call([*command, *sys.argv[2:]], cwd=folder, env=os.environ | environment, stderr=errors)
    if status and failed:
        open(failed, "wb").close()
    sys.exit(status)
