"""The classifier that decides whether an occurrence is an expression."""
