"""includemap: what an #include costs, what it is for, who depends on it, and what is wrong with it."""

__version__ = "0.2.0"
