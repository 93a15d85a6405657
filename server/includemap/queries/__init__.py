"""What checks and features share. No I/O."""
