"""A tf.data transformation that fetches small objects before they are read."""

import operator
from collections.abc import Callable
from typing import Any

from tf_ingest._boundary import entry
from tf_ingest._tensorflow import has_tensorflow, import_tensorflow
from tf_s3e_filesystem._native import library

_register = entry(library, "s3e_register_prefetch_op")


def register_op() -> None:
    """Done at import, so that a process which only loads a saved graph has the op too."""
    if not has_tensorflow():
        return
    import_tensorflow("tf_s3e_filesystem")
    try:
        _register()
    except OSError as error:
        raise ImportError(f"Cannot register prefetch_objects with TensorFlow: {error}") from error


def prefetch_objects(count: int, *, path: Callable[..., Any] | None = None) -> Callable[[Any], Any]:
    """Fetches the objects of the next `count` elements while earlier ones are being read.

    Apply it after `shard` and `shuffle`, just before the `map` that reads. Elements pass through
    unchanged. It never blocks: what does not fit `memory_limit`, and any path that is not on S3,
    is left to the reader.

    Example:
        dataset = tf.data.Dataset.from_tensor_slices((paths, labels)).shuffle(len(paths))
        dataset = dataset.apply(s3e.prefetch_objects(128, path=lambda path, label: path))
        dataset = dataset.map(lambda path, label: (tf.io.read_file(path), label))

    Args:
        count: How many elements to run ahead.
        path: Takes an element as a function for `map` would, and returns its path or paths:
            string tensors of any shape, alone or in a tuple or dict. Without it the element is
            the path. Wrap it in `tf.function` if it branches on a tensor.
    """
    if operator.index(count) < 1:
        raise ValueError(f"count must be at least 1, found {count}")
    if path is not None and not callable(path):
        raise TypeError(f"path must be a function from an element to its path, found {path!r}")
    tf = import_tensorflow("prefetch_objects")

    def hint(paths: Any) -> Any:
        if isinstance(paths, tf.RaggedTensor):
            paths = paths.flat_values
        if not isinstance(paths, tf.Tensor) or paths.dtype != tf.string:
            raise TypeError(
                f"prefetch_objects needs string tensors as paths, found {paths!r}. "
                "Pick the path from the element with path=lambda ...: ..."
            )
        graph = tf.compat.v1.get_default_graph()
        return graph.create_op("S3ePrefetchObjects", [paths]).outputs[0]

    def apply(dataset: Any) -> Any:
        spread = type(dataset.element_spec) is tuple

        def attach_hints(*parts: Any) -> tuple[Any, Any]:
            element = parts if spread else parts[0]
            paths = path(*parts) if path else element
            # An op whose result went nowhere would be pruned.
            return element, tuple(hint(each) for each in tf.nest.flatten(paths))

        def drop_hints(element: Any, _hints: Any) -> Any:
            return element

        # AutoGraph would only make the first call slow.
        as_written = tf.autograph.experimental.do_not_convert
        return dataset.map(as_written(attach_hints)).prefetch(count).map(as_written(drop_hints))

    return apply
