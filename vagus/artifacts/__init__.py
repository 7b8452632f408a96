"""Files that pass between bodies and models."""
