"""The network: torch modules over packed characters, `(chars, width)`, with no padding."""
