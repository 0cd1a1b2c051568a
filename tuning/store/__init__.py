"""Where studies are kept: the project's own tables, and Optuna's beside them."""
