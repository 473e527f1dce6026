"""Parquet through `dataset`, beside Polars."""
