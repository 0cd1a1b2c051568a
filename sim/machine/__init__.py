"""Instructions that numba does not expose. All LLVM details live here."""
