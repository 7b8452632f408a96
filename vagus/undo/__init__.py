"""Showing what was done, and taking it back."""
