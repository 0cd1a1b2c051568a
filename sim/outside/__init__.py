"""Bots and referees that are other programs."""
