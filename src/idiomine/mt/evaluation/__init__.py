"""System comparison and the collapsing experiment."""
