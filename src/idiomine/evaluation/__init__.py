"""Evaluation against annotated text, human ratings and lists of known expressions."""
