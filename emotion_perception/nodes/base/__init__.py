"""The classes that our nodes derive from: lifecycle, parameters and time."""
