"""A marked source file as a bot: a private copy in which the marked literals take each seat's values."""
