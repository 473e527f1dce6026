"""What is stored: shards, the manifest, and the tensor that each type becomes."""
