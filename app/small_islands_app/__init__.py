"""The `small-islands` command."""
