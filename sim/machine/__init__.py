"""numba, LLVM, the cache of compiled code, and random numbers."""
