"""Writes 200 inputs: a number of towns, then where each lies. Their sizes differ a hundredfold."""

import random
from pathlib import Path

Path("in").mkdir(exist_ok=True)
for seed in range(200):
    luck = random.Random(seed)
    count, side = luck.randint(30, 120), round(10 ** luck.uniform(3, 5))
    towns = "".join(f"{luck.randrange(side)} {luck.randrange(side)}\n" for _ in range(count))
    if not (file := Path(f"in/{seed:04}.txt")).exists():
        file.write_text(f"{count}\n{towns}")
