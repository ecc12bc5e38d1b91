"""Reading what users write: numbers, points, colours, rectangles and eases."""
