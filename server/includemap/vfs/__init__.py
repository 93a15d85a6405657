"""Paths, text, limits, and the one door to the disk, to git and to other programs."""
