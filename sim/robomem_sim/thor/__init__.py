"""The AI2-THOR back end."""
