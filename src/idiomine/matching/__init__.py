"""Matching of a lexicon's expressions in text."""
