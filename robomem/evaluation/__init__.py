"""Episodes judged against a simulator's truth, which no other layer may read."""
