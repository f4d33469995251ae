"""Colour and depth images in; points, and who is who, out. No image is kept or sent."""
