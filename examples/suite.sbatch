#!/bin/sh
# Runs a suite of GEMM cases in four parts. With --shard auto, each task learns its part from Slurm.
#
#   sbatch suite.sbatch gemm.yaml --gpu gfx942
#SBATCH --array=0-3
#SBATCH --cpus-per-task=1
#SBATCH --mem=2G
exec wavetank suite --shard auto --junit "report-$SLURM_ARRAY_TASK_ID.xml" "$@"
