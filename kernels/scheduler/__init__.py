"""Sharing work between threads, a chunk at a time."""
