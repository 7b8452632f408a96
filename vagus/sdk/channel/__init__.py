"""The base of chat channels. docs/channels.md shows how to write one."""
