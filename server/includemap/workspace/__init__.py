"""What changes over time: crawling, the cache, workers and scheduling."""
