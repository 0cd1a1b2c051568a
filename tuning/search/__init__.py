"""How candidates are chosen: plain numpy methods, and the Optuna samplers around them."""
