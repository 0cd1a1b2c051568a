"""What the built-in games share: their interface, the table, recordings and decoupled UCT."""
