"""TensorBoard's I/O tab. TensorBoard finds it by itself, through an entry point:

tensorboard --logdir logs
"""

from tensorboard_plugin_io._loader import IoPluginLoader

__all__ = ["IoPluginLoader"]
