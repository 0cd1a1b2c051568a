"""What differs between operating systems. Both modules have these names."""

import sys

if sys.platform == "win32":
    from sim.process import windows as system
else:
    from sim.process import posix as system

__all__ = ["system"]
