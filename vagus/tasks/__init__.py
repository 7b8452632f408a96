"""Tasks as seen from outside Temporal: their records, their steering and their effects."""
