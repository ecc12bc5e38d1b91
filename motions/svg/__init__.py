"""Reading the outlines in SVG files."""
