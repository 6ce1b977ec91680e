"""Files and streams: the run directory, the output guard, compression, arrays and tables."""
