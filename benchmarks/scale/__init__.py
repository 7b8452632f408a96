"""What one more step costs among many bodies, many waiting tasks and long transcripts."""
