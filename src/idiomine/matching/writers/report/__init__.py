"""The HTML report: one self-contained page with a summary of the expressions, and the highlighted text."""
