"""What the agent has done: ended tasks, and the turns of chats that changed something."""
