"""OpenNMT-py's recurrent model and Transformer: the only package that imports `onmt`."""
