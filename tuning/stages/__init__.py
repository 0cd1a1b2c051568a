"""A search as it is played: rounds of games for a method, at one effort after another."""
