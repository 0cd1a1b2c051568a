"""What can be tuned: the schema, the built-in bots' knobs, and parameter files."""
