"""The presets, shipped in the wheel as `spacy_bigcnn.configs`."""
