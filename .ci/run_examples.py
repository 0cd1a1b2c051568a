"""Runs a page's Python examples in order, as the cells of a notebook, in a real kernel."""

import re
import sys
from pathlib import Path

from jupyter_client.manager import run_kernel

cells = re.findall(r"```python\n(.*?)```", Path(sys.argv[1]).read_text(encoding="utf-8"), re.DOTALL)
messages = []
with run_kernel() as kernel:
    for cell in cells:
        reply = kernel.execute_interactive(cell, timeout=300, output_hook=messages.append)["content"]
        if reply["status"] != "ok":
            sys.exit(f"This example failed:\n{cell}\n" + "\n".join(reply["traceback"]))
if not any("<svg" in each["content"].get("data", {}).get("text/html", "") for each in messages):
    sys.exit("No example showed a chart.")
printed = "".join(each["content"].get("text", "") for each in messages).splitlines()
# Optuna colours its own log, whose lines start like [I 2025-01-31.
if coloured := [line for line in printed if "\x1b" in line and not re.search(r"\[[IW] \d{4}-", line)]:
    sys.exit(f"An example printed terminal codes: {coloured[0]!r}")
print(f"{len(cells)} examples ran in a notebook kernel.")
