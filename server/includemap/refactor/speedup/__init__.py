"""`speedup`: sets up precompiled headers and unity builds, proves them, and measures the seconds."""
