"""The fishing game. `game.Game` is its whole simulation, and needs no window."""
