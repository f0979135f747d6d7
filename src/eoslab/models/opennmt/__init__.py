"""The OpenNMT-py back end: the only package that imports `onmt`."""
