"""Which file a spelling means."""
