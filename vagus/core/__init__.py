"""What workflows import: types and rules, with no clock, storage or network."""
