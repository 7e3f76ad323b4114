"""The rules again, for one game at a time, compiled by Numba. Not public.

Every file and every rule here has a namesake in `engine`, whose docstring holds for both.
"""

from small_islands_env._plumbing import extras

extras.require("fast", "backend='numba'", "numba")  # also where a pickled batch arrives
