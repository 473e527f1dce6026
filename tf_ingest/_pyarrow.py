"""Imports pyarrow. A package that needs it imports this first, for the sake of the message."""

try:
    import pyarrow  # noqa: F401
except ImportError as error:
    if "requires NumPy 2" not in str(error):
        raise
    # pyarrow does not declare that requirement, so pip pairs the two.
    raise ImportError(
        f'{error}. TensorFlow 2.16 and 2.17 need NumPy 1, so run: pip install "pyarrow<26"'
    ) from error
