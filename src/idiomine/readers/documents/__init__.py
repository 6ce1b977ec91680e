"""Readers for document formats. Each is a thin layer over a library, and yields located segments."""
