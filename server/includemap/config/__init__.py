"""Settings and architecture rules."""
