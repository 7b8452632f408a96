"""An agent's self: its profile, goals and relationships."""
