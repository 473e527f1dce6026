"""The native library as Python sees it."""
