"""The only folder that imports TensorFlow: the ops, the dataset's graph and Keras."""
