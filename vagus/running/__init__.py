"""What a running brain and the commands that start it both know."""
