"""Standing instructions: what the owner wants kept to in all of an agent's work."""
