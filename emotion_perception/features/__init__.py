"""From named points to numbers that a classifier can use."""
