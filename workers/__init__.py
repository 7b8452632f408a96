"""Processes: wiring, little logic."""
