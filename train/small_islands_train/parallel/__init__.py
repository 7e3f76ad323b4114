"""Worker processes, here or on Ray, and the gradients that they share."""
