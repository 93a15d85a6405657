"""Doxygen output: finding it, one reader per form, and proving edges."""
