"""Deterministic Temporal code, thin over vagus.domain."""
