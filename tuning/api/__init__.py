"""The functions that both Python users and the commands call."""
