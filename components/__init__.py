"""Per-entity views for esper games, and prefabs."""
