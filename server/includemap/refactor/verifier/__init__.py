"""Runs the build's commands on a private copy, and compares what they produce."""
