"""Vagus: one durable brain, many bodies."""
