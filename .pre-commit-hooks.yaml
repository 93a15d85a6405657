- id: includemap
  name: includemap
  description: Finds include cycles, duplicate includes and broken architecture rules.
  entry: includemap check --uncommitted
  language: python
  # A file of any name can be included, and deleting one, which passes no file name, can break others.
  always_run: true
  # One run indexes the workspace once for all the files.
  require_serial: true
