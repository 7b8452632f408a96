"""Temporal's port asks for no login, so what Vagus and its owner send through it is signed."""
