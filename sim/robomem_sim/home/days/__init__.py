"""Life in the home: the residents' habits, the schedule that follows, and its effects."""
