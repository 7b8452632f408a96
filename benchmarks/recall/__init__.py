"""How well and how quickly memory is searched."""
