"""`[match] python`: a game that is a Python function."""
