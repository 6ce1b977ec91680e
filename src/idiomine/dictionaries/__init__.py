"""The headwords of the built-in dictionaries."""
