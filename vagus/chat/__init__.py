"""Conversations: their messages, and carrying them in and out."""
