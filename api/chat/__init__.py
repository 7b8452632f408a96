"""A person's words on their way into a conversation, from a route or from a body."""
