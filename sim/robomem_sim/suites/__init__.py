"""Benchmarks in simulators, for `robomem eval`."""
