"""The local embedding model, in a process that starts on demand and exits when idle."""
