"""Reading questions, wording answers, and choosing where to go."""
