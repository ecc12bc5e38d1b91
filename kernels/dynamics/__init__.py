"""The third stage of a step: free motion, which adds to what the tracks do.

It reads the columns of VELOCITY, ACCELERATION and DRAG, which hold for the clock reading in the word EPOCH, and adds
to local positions. A step changes none of those, so nothing depends on where the frames fall. An entity whose
EPOCH is yet to come waits for it.
"""
