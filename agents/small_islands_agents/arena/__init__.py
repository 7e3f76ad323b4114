"""Fair matches, tournaments and the benchmark."""
