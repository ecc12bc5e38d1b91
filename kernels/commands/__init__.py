"""What Python asks of a world between steps and in callbacks.

A command takes ids, and passes over those that are dead.
"""
