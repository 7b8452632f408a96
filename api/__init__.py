"""The gateway: REST and the bodies' WebSocket."""
