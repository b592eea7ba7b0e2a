"""Where pods would go: all of them afresh, under each policy, or one by one with the reasons."""
