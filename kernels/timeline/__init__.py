"""The first stage of a step: playing programs across their boundaries, where tracks end and begin.

It reads clocks and programs, and writes runs, pools and `Column.bases`. It shows the values of the channels that it
leaves at rest, since no later stage visits those.
"""
