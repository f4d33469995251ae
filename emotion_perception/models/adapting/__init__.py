"""Three ways to adapt to a person while watching them, with no labels."""
