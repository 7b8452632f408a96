"""Long-term memory: keeping, indexing and recall."""
