"""One recipe with several settings and seeds: planning, running and comparing them."""
