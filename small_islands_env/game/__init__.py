"""`Batch` and `Game`, and what they stand on: back ends, deals and random play."""
