"""Giving a game to players: PyInstaller's hooks, and compiling the kernels ahead of time."""

from pathlib import Path


def hook_folders() -> list[str]:
    """Where PyInstaller finds the hooks. It calls this through the `pyinstaller40` entry point."""
    return [str(Path(__file__).parent)]
