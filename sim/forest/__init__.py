"""Photosynthesis: the rules, the tree-search bot and the contest protocol."""
