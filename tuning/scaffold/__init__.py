"""`tune init`, and the readers of other tools' files."""
