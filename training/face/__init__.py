"""The recipes of the expression network and of the default face model."""
