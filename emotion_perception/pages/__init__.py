"""Self-contained HTML pages. Python gives each its data, and the files in assets/ show it."""
