"""Search methods, as plain numpy. They never play or store."""
