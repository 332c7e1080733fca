"""Plans turned into robot commands."""
