"""Reading chat logs and documents into memory."""
