"""How what an earlier release stored becomes what this one reads."""
