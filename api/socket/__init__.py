"""The bodies' WebSocket."""
