"""Scripts: Python that a model writes, run on Monty, in which each tool is a function."""
