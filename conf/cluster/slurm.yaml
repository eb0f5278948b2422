# @package _global_
# python -m runner -m +cluster=slurm experiment=mhc_post_sweep shard='range(8)' shards=8
# For your own site, copy this to conf/cluster/ and edit it.
defaults:
  - override /hydra/launcher: submitit_slurm
hydra:
  launcher:
    partition: null
    gres: null            # such as npu:1
    timeout_min: 60
    cpus_per_task: 2
    mem_gb: null
    array_parallelism: 8
