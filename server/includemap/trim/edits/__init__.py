"""Turns a proposal into texts, a patch, and changed files."""
