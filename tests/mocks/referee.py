"""`referee.py STYLE SEED BOT...`: each bot scores its answer plus some luck. Commands are split on spaces."""

import json
import random
import subprocess
import sys

style, seed, *bots = sys.argv[1:]
random.seed(int(seed))

if style == "relay":
    while (words := input().split())[0] == "###Seed":
        random.seed(int(words[1]))
    scores = []
    for seat in range(int(words[1])):
        print(f"###Input {seat}\ngo\n###Output {seat} 1", flush=True)
        scores.append(float(input()) + random.randrange(20))
    print("###End", *sorted(range(len(scores)), key=lambda seat: -scores[seat]))
    sys.exit()
if style == "crash":
    sys.exit("the referee fell over")


def score(command):
    answer = subprocess.run(command.split(" "), input="go\n", stdout=subprocess.PIPE, text=True, check=False).stdout
    try:
        return int(float(answer)) + random.randrange(20)
    except ValueError:
        return -1


scores = list(map(score, bots))
if style == "json":
    ranks = [sum(other > own for other in scores) for own in scores]
    print("[log] done\n" + json.dumps({"ranks": ranks, "errors": [int(each < 0) for each in scores]}, indent=1))
else:
    print("nonsense" if style == "garbage" else "\n".join(["League 3", *map(str, scores), f"seed={seed}"]))
