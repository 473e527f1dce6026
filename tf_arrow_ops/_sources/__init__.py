"""From a source to files, and from each file to a schema and an index of its rows."""
