"""Mail: who gets it, what it says, and delivering it."""
