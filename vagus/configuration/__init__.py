"""Saving settings, and following them while the brain runs."""
