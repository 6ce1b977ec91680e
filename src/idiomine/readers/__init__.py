"""Readers that convert corpus files to blocks of plain text."""
