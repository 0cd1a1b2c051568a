"""Each command parses its options, calls the public function of its name, and prints."""
