"""Signal processing on plain arrays, a batch at a time."""
