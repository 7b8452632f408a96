"""One folder a body."""
