"""Draws the home. `stage` and `compiler` import MuJoCo, so they wait until OpenGL works."""
