"""Instruments for hidden-objective strategy. Each study is a module with `run(job)`."""

from small_islands_train.studies.report import Report
from small_islands_train.studies.running import STUDIES, study

__all__ = ["STUDIES", "Report", "study"]
