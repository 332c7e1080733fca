"""The memory file, and the conclusions drawn from the evidence in it."""
