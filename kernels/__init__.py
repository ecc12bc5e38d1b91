"""Compiled code: the curves, the interpreter of motions and the frame loop."""
