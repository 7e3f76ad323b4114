"""Training for Small Islands agents."""
