"""Thinking ahead in imagined games."""
