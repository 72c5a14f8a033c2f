"""From folded text to entities: windows, the runtimes, constraints and decoding."""
