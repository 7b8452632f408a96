"""Vagus, nanobot and OpenClaw side by side, against one scripted model."""
