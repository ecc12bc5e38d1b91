"""Keeping a game's own objects, such as sprites, in step with their entities."""
