"""The include graph and its algorithms. No I/O, and no knowledge of directives."""
