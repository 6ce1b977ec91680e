"""Resumable steps, thread and Dask executors, and the memory budget. No linguistic logic."""
