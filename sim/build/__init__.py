"""From a project and a set of values to a program."""
