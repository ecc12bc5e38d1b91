"""Shapes, and finding those that meet. It reads the values that are shown, and changes only its scratch space."""
