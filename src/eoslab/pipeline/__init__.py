"""What the Snakefile asks of the package: where results lie, what they cost, and how jobs start."""
