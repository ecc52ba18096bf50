"""Real servers for the tests, the torture run and the benchmarks."""
