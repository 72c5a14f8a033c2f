class InputError(ValueError):
    """Something the user gave us cannot be used. The message is one line that says what to do."""
