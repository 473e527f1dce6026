"""The commands of `python -m tf_arrow_ops`, a module for each."""
