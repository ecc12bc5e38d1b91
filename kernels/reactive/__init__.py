"""Motion that reacts: what is decided when a reactive motion starts, and at each tick.

A running reactive motion is a track whose kind has a *behaviour*. At a tick, every behaviour reads the positions in the
word SEEN, which none of them changes, and writes only its own entity. So all decide at once, whatever their order.
"""
