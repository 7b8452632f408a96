"""Schedules, event rules, and the events that set them off."""
