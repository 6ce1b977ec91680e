"""Exact n-gram counts, occurrences of phrases, and association measures."""
