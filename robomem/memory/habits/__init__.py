"""Habits: where a thing is likely to be at a time."""
