"""The recipes of the shipped models. They are not installed. See `python -m training --help`."""
