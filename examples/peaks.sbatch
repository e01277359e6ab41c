#!/bin/sh
# Mean shift as a Slurm job: every node of the allocation clusters its own points, and a tree of
# srun steps merges their summaries into peaks.csv. With the programs on the PATH:
#
#     sbatch peaks.sbatch                             # generated points
#     sbatch -N 64 peaks.sbatch /scratch/points.csv   # that file on each node
#
#SBATCH --job-name=peaks
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --time=10
set -eu

if [ $# -gt 0 ]; then
    set -- -q -- meanshift -b 50 "$@"
else
    set -- -- 'peaks-synth | meanshift -b 50'
fi
tbon-spawn --launcher slurm -r peaks-merge --to csv --stats nodes.csv "$@" > peaks.csv
