"""The language server: protocol types, positions, URIs and progress."""
