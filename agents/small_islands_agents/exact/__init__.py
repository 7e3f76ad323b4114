"""Ground truth for small games of two players: the whole tree, best responses and equilibria."""
