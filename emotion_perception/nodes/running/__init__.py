"""Nodes as processes: their start, their executor and their end."""
