"""The world, its columns and the handles into it."""
