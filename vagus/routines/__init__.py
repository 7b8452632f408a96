"""Routines that are scripts: kept by one approval, and run by name, by a schedule or by a rule."""
