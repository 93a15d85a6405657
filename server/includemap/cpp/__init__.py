"""The C and C++ front end: lexer, directives, macros, conditions, header search, preprocessor and names."""
