"""Doxygen output: finding it, reading each of its formats, and matching its files to the workspace."""
