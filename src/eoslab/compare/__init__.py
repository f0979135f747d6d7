"""From each run's record to `metrics.csv`, effects and verdicts."""
