"""A user's own target: a tune.toml, a marked source file, or a Python function."""
