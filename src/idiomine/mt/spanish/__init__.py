"""Spanish morphology and orthography."""
