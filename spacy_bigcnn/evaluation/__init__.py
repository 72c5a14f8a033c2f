"""How right a pipeline's entities are, in character offsets, so that tokens play no part."""
