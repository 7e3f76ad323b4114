"""Agents that read a prompt and write a reply."""

from small_islands_agents.text.player import from_text

__all__ = ["from_text"]
