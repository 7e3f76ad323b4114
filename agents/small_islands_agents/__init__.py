"""Agents that play Small Islands, and the arena that compares them."""
