"""Paths, limits, problems, text, and the one door to the disk."""
