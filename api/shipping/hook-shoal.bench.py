"""Lets a frozen `shoal` command report its versions."""

from PyInstaller.utils.hooks import copy_metadata

datas = [entry for package in ("shoal", "numba", "numpy") for entry in copy_metadata(package)]
