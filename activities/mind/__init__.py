"""What an agent learns from its work and its chats."""
