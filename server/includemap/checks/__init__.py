"""One module per diagnostic, each with its fix. No I/O."""
