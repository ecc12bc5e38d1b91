"""The last stage of a step: what has happened is gathered for Python, and the rows of the removed are freed."""
