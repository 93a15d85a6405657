"""The page that `includemap report` writes. Its scripts and styles are in `web/`."""
