"""Nodes as processes: their start, their main loop and their end."""
