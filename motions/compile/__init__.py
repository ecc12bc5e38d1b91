"""From a motion tree to the bytecode that the timeline plays."""
