"""The web UI: a local server and client for browsing a run, reading its concordances and marking its expressions."""
