"""Searches by place. They read the values that are shown, and change nothing."""
