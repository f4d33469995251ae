"""Files of the behaviour coding tools ELAN and BORIS: episodes out, annotations in."""
