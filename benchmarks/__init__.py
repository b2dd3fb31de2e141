"""The benchmarks. Run one from the root of a clone: `python -m benchmarks.translation.quality`."""
