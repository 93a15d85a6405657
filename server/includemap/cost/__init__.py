"""What each header and each include costs."""
