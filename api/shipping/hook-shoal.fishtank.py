"""Gives a frozen tank its shaders and scenes."""

from PyInstaller.utils.hooks import collect_data_files

datas = collect_data_files("shoal.fishtank")
