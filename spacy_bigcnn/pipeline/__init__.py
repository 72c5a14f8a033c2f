"""The adapter to spaCy and thinc."""
