"""Deterministic Temporal code, thin over vagus.core."""
