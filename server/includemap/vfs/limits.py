"""Sizes past which input is refused. Each is well above what real projects have."""

MEGABYTE = 1024 * 1024

SOURCE_BYTES = 64 * MEGABYTE
GRAPH_BYTES = 32 * MEGABYTE  # a .map, .dot or .svg
PAGE_BYTES = 128 * MEGABYTE  # an HTML page, or an XML or tag file
DATABASE_BYTES = 1024 * MEGABYTE
SETTINGS_BYTES = 16 * MEGABYTE  # includemap.toml, a Doxyfile, a flags or response file
FILES_PER_ROOT = 1_000_000
