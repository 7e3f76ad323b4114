"""How every figure is reported: intervals, files and charts."""
