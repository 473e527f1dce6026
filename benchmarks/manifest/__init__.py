"""Opening a dataset and appending to it, as its shards grow in number."""
