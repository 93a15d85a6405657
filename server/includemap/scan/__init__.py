"""The directives of one file's text."""
