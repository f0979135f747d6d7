"""Reproduces and extends *The EOS Decision and Length Extrapolation* (Newman et al., 2020).

The public interface is the command line, the config keys, the Snakemake targets and the output files
(docs/architecture.md lists them). Of the Python names, only `__version__` is public.
"""

__version__ = "0.1.0"
