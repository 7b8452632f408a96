"""Reading the owner's files into memories. It runs in the command line, not in the brain."""
