"""Instruments for hidden-objective strategy. Each study is a module with `run(job)`."""
