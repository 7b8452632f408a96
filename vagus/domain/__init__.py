"""Pure types and rules: no clock, storage or network."""
