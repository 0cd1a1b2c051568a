"""What plays: the built-in games, outside bots, and the contract they all meet."""
