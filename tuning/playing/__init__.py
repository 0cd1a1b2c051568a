"""From matches to games and back: seeds, scheduling, threads and Dask, and faults."""
