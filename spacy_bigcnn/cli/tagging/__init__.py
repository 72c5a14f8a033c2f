"""The stages of `tag`: reading chunks of lines, tagging them in one process or several, and formatting."""
