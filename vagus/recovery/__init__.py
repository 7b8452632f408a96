"""Upgrading, recovering and rewinding are one act: start a run from a stored state."""
