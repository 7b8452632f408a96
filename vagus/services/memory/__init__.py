"""Long-term memory: keeping it, embedding it and recalling from it."""
