"""The game's own components. They know nothing of Shoal."""

from dataclasses import dataclass


@dataclass
class Position:
    x: float
    y: float


@dataclass
class Velocity:
    x: float
    y: float


@dataclass
class Coin:
    worth: int


@dataclass
class Purse:
    coins: int = 0
