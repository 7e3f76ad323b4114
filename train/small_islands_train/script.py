"""Moved: import `keep_freed_memory` from `small_islands_agents.workers`."""

from small_islands_agents.workers import keep_freed_memory

__all__ = ["keep_freed_memory"]
