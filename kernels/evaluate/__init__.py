"""The second stage of a step: from running tracks to each entity's local values.

It reads pools and clocks, and writes `Column.values`. Positions that later stages add to are left in `Sums`.
"""
