"""A league: players that are fixed when they join, and games that are kept."""
