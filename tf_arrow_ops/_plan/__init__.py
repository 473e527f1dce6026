"""Which rows a worker gets at which step, and where they lie."""
