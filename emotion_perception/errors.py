"""The errors that a user can cause, and mend."""

REFUSED = 2
"""The exit status of a node that was given a bad parameter, model or recording."""


class EmotionPerceptionError(Exception):
    """A mistake in what we were given. Its message names the cause, and is shown as it is."""


class InputError(EmotionPerceptionError):
    """A recording, manifest or message cannot be used."""


class ModelError(EmotionPerceptionError):
    """A model cannot be loaded, trained or used for this input."""


class SettingError(EmotionPerceptionError):
    """A setting has a value that is not allowed."""
