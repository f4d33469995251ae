"""From labelled recordings to a model and its measured accuracy."""
