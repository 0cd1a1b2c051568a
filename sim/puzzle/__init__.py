"""Smash the Code: the rules, three bots and the contest protocol."""
