"""includemap: what an #include drags in, who depends on it, and what is wrong with it."""

__version__ = "0.2.0"
