"""`pack`: converts small files, TFRecords, CSV, JSON Lines, Arrow and Parquet to shards."""
