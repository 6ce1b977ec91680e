"""Transfer and beam search."""
