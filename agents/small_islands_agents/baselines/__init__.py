"""Agents that need no training: random, greedy, and agents that are made of others."""
