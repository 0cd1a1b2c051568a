"""The puzzle's rules, evaluation and search, written plainly. A grid is six lists, bottom first; 0 is a skull."""

from sim.puzzle.notation import MOVES


def from_rows(rows):
    return [[int(row[x]) for row in reversed(rows) if row[x] != "."] for x in range(6)]


def to_rows(grid):
    return ["".join(str(column[y]) if y < len(column) else "." for column in grid) for y in reversed(range(12))]


def cells(grid):
    return {(x, y): colour for x, column in enumerate(grid) for y, colour in enumerate(column)}


def around(x, y):
    return [(a, b) for a, b in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)) if 0 <= a < 6 and 0 <= b < 12]


def groups(grid):
    left, found = {cell: colour for cell, colour in cells(grid).items() if colour}, []
    while left:
        first, colour = left.popitem()
        group = [first]
        for cell in group:
            group += [near for near in around(*cell) if left.get(near) == colour and left.pop(near)]
        found.append((colour, set(group)))
    return found


def removed(grid, gone):
    return [[colour for y, colour in enumerate(column) if (x, y) not in gone] for x, column in enumerate(grid)]


def settle(grid):
    points = step = 0
    while big := [(colour, group) for colour, group in groups(grid) if len(group) >= 4]:
        step += 1
        blocks = set().union(*(group for _, group in big))
        bonus = (0 if step == 1 else 2 ** (step + 1)) + (0, 2, 4, 8, 16)[len(dict(big)) - 1]
        bonus += sum(8 if len(group) >= 11 else len(group) - 4 for _, group in big)
        points += 10 * len(blocks) * min(999, max(1, bonus))
        grid = removed(grid, blocks | {near for cell in blocks for near in around(*cell) if cells(grid).get(near) == 0})
    return grid, points


def drop(grid, pair, column, rotation):
    grid, (a, b) = [list(each) for each in grid], pair
    for x, colour in [(column, b), (column, a)] if rotation == 3 else [(column, a), (column + 1 - rotation, b)]:
        grid[x].append(colour)
    return None if max(map(len, grid)) > 12 else settle(grid)


def combos(grid, triple):
    after = removed(grid, triple)
    clearing = {cell for _, group in groups(after) if len(group) >= 4 for cell in group}
    landed = {(x, min(b for a, b in triple if a == x)) for x, _ in triple}
    return len({cells(after)[cell] for cell in landed & clearing})


def evaluate(grid, knobs, coming):
    taken, value = cells(grid), 0.0
    for colour, group in groups(grid):
        demand = 1 + knobs["queue_weight"] * sum(
            pair.count(colour) * knobs["queue_decay"] ** at for at, pair in enumerate(coming)
        )
        kind = "open" if any(near not in taken for cell in group for near in around(*cell)) else "closed"
        value += demand * knobs[f"{kind}_{len(group)}"]
        if len(group) == 3:
            value += knobs["triple"] + knobs["combo"] * combos(grid, group)
    for (x, y), colour in taken.items():
        if not colour:
            value += knobs["skull_height"] * y * y
            continue
        offset = abs(colour - x) if knobs["align_both_sides"] else colour - x
        value += knobs["align"] * offset * (offset > knobs["align_slack"])
        value += knobs["height"] * y + knobs["centre"] * (2, 1, 0, 0, 1, 2)[x]
    for colour in range(1, 6):
        columns = [x for (x, _), each in taken.items() if each == colour] or [0]
        value += knobs["width"] * (span := max(columns) - min(columns)) * (span > knobs["width_slack"])
    return value + knobs["space"] * (72 - len(taken) < knobs["space_cells"])


def line_values(grid, queue, knobs, depth, total=0):
    """The value of the best line after each legal first move."""
    values = {}
    for move in MOVES:
        if played := drop(grid, queue[0], *move):
            after, points = played
            if depth == 1:
                values[move] = knobs["mix_points"] * points + knobs["mix_total_points"] * (total + points)
                values[move] += knobs["mix_position"] * evaluate(after, knobs, queue[1:])
            else:
                values[move] = max(
                    line_values(after, queue[1:], knobs, depth - 1, total + points).values(), default=-1e15
                )
    return values
