"""Edits to a workspace, the verifier that proves them, and the one writer."""
