"""The local speech models, in a process that starts on demand and exits when idle."""
