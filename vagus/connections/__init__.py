"""Connections: the saved settings of bodies that have a `FORM`, which `vagus up` runs."""
