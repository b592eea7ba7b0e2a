"""Whether every pod finds another node when one node, or one zone, is lost."""
