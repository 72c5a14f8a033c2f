"""Runs the command line as `python -m spacy_bigcnn`."""

from .cli import main

if __name__ == "__main__":
    main()
