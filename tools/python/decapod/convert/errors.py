"""What can go wrong in a conversion."""


class ConversionError(ValueError):
    """The module cannot be converted, or the result differs from PyTorch. No file was written."""


class UnsupportedError(Exception):
    """A rule cannot lower this use of its operator; the message says what about it."""
