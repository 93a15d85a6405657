"""The snapshot, and the linking of inputs into one."""
