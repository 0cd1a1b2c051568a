"""What searches and judges. `__all__` is the whole public Python interface of evaltune."""

import lazy_loader

# The names are those in __init__.pyi. Each is imported on demand, so that a command starts without loading Optuna.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
