"""Crafting tasks, reflex times and learning, in the practice world."""
