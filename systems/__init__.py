"""esper processors: motion, sprite sync and swarm drawing."""
