"""The Minecraft body."""
