"""Simulated robots for robomem, found through the `robomem.robots` entry points."""
