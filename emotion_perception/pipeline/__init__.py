"""Frames in, emotions out: the objects that nodes, command line and API all run."""
