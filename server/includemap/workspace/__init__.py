"""Settings, file discovery, the cache, and the index that joins sources and docs."""
