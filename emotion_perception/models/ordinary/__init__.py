"""The filter that keeps any body model quiet about ordinary movement."""
