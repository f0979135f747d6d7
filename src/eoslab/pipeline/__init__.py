"""The stages as a graph of content-addressed jobs, for Snakemake to schedule."""
