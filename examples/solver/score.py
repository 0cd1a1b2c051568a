"""The length of a tour. One that misses a town is refused."""

import math
import sys

with open(sys.argv[1]) as problem, open(sys.argv[2]) as answer:
    towns = [tuple(map(int, line.split())) for line in problem][1:]
    order = list(map(int, answer.read().split()))
if sorted(order) != list(range(len(towns))):
    sys.exit("The tour must visit each town once.")
print("Score =", round(sum(math.dist(towns[town], towns[order[at - 1]]) for at, town in enumerate(order))))
