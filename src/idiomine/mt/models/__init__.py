"""The statistical models of transfer and synthesis."""
