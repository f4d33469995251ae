"""The neural networks that find faces and bodies in an image, and their weights."""
