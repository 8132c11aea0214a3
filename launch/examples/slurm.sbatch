#!/bin/bash
# Runs a launcher on several nodes, with one task for each GPU. From the repository, on a file system that all share:
#
#   sbatch launch/examples/slurm.sbatch train --config=configs/paper.py --workdir=/shared/runs/paper
#
# Two minutes before the time limit the tasks get SIGTERM and save their place. Submit the same line to resume.
#
#SBATCH --job-name=kbel
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=24:00:00
#SBATCH --signal=TERM@120
#SBATCH --requeue
set -euo pipefail

launcher=${1:?name a launcher: train, sweep, index or link}
shift
srun .venv/bin/python -m "launch.$launcher" --cluster "$@"
