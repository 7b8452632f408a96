"""The sub-commands. Each is a function of its own name, in the module that main.py lists."""
