"""A study from its options to its verdict."""
