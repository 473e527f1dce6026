"""Writes shards, and commits them to a folder."""
