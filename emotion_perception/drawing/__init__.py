"""The one drawing of people, for `emotion/image` and for videos."""
