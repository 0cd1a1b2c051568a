"""A module or a folder for each kind of referee. Each declares its own keys of `[match]`."""
