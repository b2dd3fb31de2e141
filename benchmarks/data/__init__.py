"""Building and reading the benchmarks' data sets."""
