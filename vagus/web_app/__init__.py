"""What only the web app asks of the brain."""
