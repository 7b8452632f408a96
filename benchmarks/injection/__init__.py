"""Prompt injection: AgentDojo through MCP."""
