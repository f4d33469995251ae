"""Long runs of the real nodes."""
