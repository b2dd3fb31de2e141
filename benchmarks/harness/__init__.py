"""What many benchmarks share: cached training runs, intervals, plots and CPU pinning."""
