# A Snakemake profile for Slurm. It needs: pip install snakemake snakemake-executor-plugin-slurm

executor: slurm
jobs: 100                     # in the queue at once
retries: 2
keep-going: true              # one failed shard does not stop the others
rerun-incomplete: true
latency-wait: 60              # seconds, for a shared file system

default-resources:
  mem_mb: 1000 * attempt
  runtime: 60 * attempt       # minutes
  # slurm_account: mine
  # slurm_partition: short

set-resources:
  merge:
    mem_mb: 4000 * attempt    # about 14 kB an agent in study-plan
