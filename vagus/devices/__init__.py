"""The brain's side of its bodies: their records, and the way to their sockets."""
