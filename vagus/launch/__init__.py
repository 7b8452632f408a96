"""Fetching, starting and watching the processes that make up an embedded brain."""
