"""Points as sensors give them, and as features want them: named, cleaned and evenly spaced."""
