"""The tank's pictures, all computed at start-up with numpy and Pillow."""
