"""What each service holds and uses, and which to shrink or quiesce when room is short."""
