"""Stage 6: run records, `metrics.csv`, verdicts and the published record."""
