"""The methods, the model file and the default models."""
