"""Where a world keeps its entities and their motions."""
