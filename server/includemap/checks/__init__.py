"""The diagnostics, each with its quick fix. `runner` lists them. No I/O."""
