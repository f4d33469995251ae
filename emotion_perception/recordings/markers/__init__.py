"""Optical motion capture: named markers in a laboratory, from TRC and C3D files."""
