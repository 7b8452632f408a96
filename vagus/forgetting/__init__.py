"""Erasing memories and conversations, with all that was derived from them."""
