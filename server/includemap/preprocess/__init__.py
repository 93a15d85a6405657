"""Macros and `#if`, evaluated for one unit as its compiler would."""
