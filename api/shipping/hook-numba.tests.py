"""numba imports the helpers of its own tests, which no game runs. This leaves out what they import in turn."""

excludedimports = ["numba.pycc", "psutil", "scipy", "setuptools"]
