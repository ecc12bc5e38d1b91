"""Where entities and their motions are kept: rows, columns, runs and pools."""
