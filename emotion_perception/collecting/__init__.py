"""Make a study: record guided takes, cut and label clips, and merge the labels."""
