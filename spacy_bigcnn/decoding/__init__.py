"""From tag scores to entities: constraints, the dictionary, and probabilities."""
