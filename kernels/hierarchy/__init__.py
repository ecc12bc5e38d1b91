"""The fourth stage of a step: from local values to world values.

A follower's bases and tracks are offsets from its leader. This stage reads the local values of followers and of their
leaders, and writes the followers' position and angle, and the scale, alpha and visibility that they inherit.
"""
