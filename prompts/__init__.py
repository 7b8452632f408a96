"""Prompt templates, their variables and the renderer."""
