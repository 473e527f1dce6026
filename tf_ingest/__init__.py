"""The version of tf-ingest, and private code that its packages share."""

__version__ = "0.2.0"
