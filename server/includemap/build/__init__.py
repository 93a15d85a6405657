"""Compilation databases and their commands."""
