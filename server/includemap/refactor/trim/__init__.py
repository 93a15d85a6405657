"""`trim`: proposes edits that make a build read less. The verifier proves them."""
