"""sandboxed_shell: a command runs on an overlay, and its changes are then made as one effect."""
