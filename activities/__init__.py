"""All I/O that workflows ask for."""
