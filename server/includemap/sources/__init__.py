"""Live sources: scanning directives and deciding which file a spelling means."""
