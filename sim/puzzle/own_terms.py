"""Your own terms of the evaluation. docs/puzzle-week.md has a worked example.

Each function here takes a grid and returns a number, which the knob of the same name weighs. A name that starts with
`_` is left alone. `grid[column, row]` is 0 for a free cell, 1 to 5 for a colour and 6 for a skull. There are 6 columns
from the left, and 12 rows from the bottom. numba compiles the function, so keep to loops and arithmetic.
"""
