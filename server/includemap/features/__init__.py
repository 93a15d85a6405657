"""One module per question that a user asks. Plain data in and out, and no I/O."""
