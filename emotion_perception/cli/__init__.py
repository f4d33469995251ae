"""The `emotion-perception` command: one thin file for each verb."""
