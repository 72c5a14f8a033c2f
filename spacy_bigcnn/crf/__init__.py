"""A linear-chain CRF over an allowed-tag mask."""
