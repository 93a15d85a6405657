"""Proposes edits that make a build read less, and has the compiler prove them."""
