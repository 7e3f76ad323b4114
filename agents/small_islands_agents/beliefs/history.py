from small_islands_env.model import now

__all__ = ["now"]
