"""Small board games with a one-move search, a beginner's weights and ranges typed without thought.

Each module has `KNOBS` and `play(first, second, seed)`, the first player's score from two rows of knob values. A few
random opening moves, drawn from the seed, make the games differ.
"""
