"""Agents that need no training: greedy, and agents that are made of others."""
