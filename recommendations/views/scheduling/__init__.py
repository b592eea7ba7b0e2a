"""The pages of the simulator's answers."""
