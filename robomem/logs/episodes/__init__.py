"""Recorded episodes: MCAP files with all that passed between an agent and its robot."""
