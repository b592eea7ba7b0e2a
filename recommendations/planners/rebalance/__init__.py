"""The fewest evictions that bring every node under a ceiling."""
