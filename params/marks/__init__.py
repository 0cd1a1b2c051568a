"""Knobs marked in a bot's source, such as `double greed = 0.5;  // tune: 0.01..20 log`."""
