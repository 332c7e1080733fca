"""robomem beside other memories from PyPI. docs/benchmarks.md gives the method and the commands.

`host`, `wire`, `stopwatch` and the `in_` modules run in a peer's own environment, which has no
robomem.
"""
