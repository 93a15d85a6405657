"""Comparing a workspace with what git has of it."""
