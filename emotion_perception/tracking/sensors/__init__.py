"""What each kind of driver sends, turned into frames. Nodes and bags share these."""
