"""Everyday orders on the local model, each judged by the files that it leaves."""
