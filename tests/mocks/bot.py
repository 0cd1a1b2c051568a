"""A bot that answers each line with its `skill`, however that arrives, unless its first argument names a vice."""

import json
import os
import subprocess
import sys
import time

vice = sys.argv[1] if sys.argv[1:] and not sys.argv[1].startswith("--") else ""
knobs = {name[5:].lower(): value for name, value in os.environ.items() if name.startswith("TUNE_")}
knobs |= dict(word[2:].split("=", 1) for word in sys.argv[1:] if word.startswith("--"))
if "params" in knobs:
    with open(knobs["params"]) as file:
        knobs = json.load(file)

if vice in ("hang", "orphan"):
    child = subprocess.Popen(["sleep", "600"], start_new_session=vice == "hang")
    with open("pids", "a") as file:
        file.write(f"{os.getpid()} {child.pid}\n")
if vice == "hang":
    time.sleep(600)
if vice in ("crash", "orphan") or float(knobs.get("skill", 0)) > 90:
    sys.exit("out of cheese")
while vice == "flood":
    sys.stdout.write("x" * 65536)
if vice == "chatty":
    sys.stderr.write("thinking\n" * 100_000)
if "motto" in knobs:
    with open("mottos", "a") as file:
        file.write(knobs["motto"] + "\n")
for _ in sys.stdin:
    print("???" if vice == "garbage" else knobs.get("skill", 50), flush=True)
