"""Leaves out what numba's reports can do without, unless the game imports it itself."""

excludedimports = ["numba.pycc", "psutil", "pygments"]
