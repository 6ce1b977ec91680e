"""Scoring methods, each one package behind one interface."""
