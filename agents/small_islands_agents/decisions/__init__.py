"""Matches as Parquet tables with a row for each decision. Files need the extra `data`."""
