"""The open corpus: its sources, its labels, and the teacher that learns from it."""
