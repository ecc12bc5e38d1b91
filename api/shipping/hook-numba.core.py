"""Leaves out the libraries that numba can do without, unless the game imports them itself."""

excludedimports = ["cffi", "graphviz", "jinja2", "pygments", "yaml"]
