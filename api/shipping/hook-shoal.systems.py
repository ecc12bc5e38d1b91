"""Leaves arcade and Pillow out of a game that does not import them itself, and so cannot draw with them."""

from PyInstaller.utils.hooks import collect_data_files

datas = collect_data_files("shoal.systems", includes=["**/*.glsl"])
excludedimports = ["arcade", "PIL", "pyglet"]
