"""The MCP servers that the owner has added, as commands and the body see them. No MCP here."""
