#!/bin/bash
# sbatch slurm.sh PROGRAM [ARGUMENTS]: a rank for each GPU, on nodes with four.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=00:10:00
set -eu
module load selvage
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK

# Each rank has to see all its node's GPUs: Selvage picks the nearest, and the peer transport maps the others.
launch=(srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --gpu-bind=none)
"${launch[@]}" selvage-info
"${launch[@]}" "$@"
