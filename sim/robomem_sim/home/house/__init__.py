"""Builds a home from a seed: its floor plan, its shell, its furniture and its small things."""
