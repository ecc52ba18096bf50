"""Real daemons and a real database under random faults, and a checker of what clients received."""
