- id: includemap
  name: includemap
  description: Finds include cycles, duplicate includes and broken architecture rules.
  entry: includemap check
  language: python
  types_or: [c, c++, cuda, objective-c, objective-c++]
  # One run indexes the workspace once for all the files.
  require_serial: true
