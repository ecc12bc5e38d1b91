"""Drawing a whole world in one instanced call."""
