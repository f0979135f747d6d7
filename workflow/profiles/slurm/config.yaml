# snakemake --profile workflow/profiles/slurm. See docs/cluster.md.

# Your account and partition go here, and nowhere else. Without them SLURM's defaults apply.
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition

executor: slurm
jobs: 100
local-cores: 2
retries: 3  # each asks for more time and memory, and resumes from the checkpoint
keep-going: true
rerun-incomplete: true
latency-wait: 30
slurm-status-command: squeue  # sacct hangs on clusters without accounting
