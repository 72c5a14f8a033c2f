"""Tagging files and streams: in this process, in worker processes, or with Ray."""
