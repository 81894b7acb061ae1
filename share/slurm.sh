#!/bin/bash
# sbatch slurm.sh PROGRAM [ARGUMENTS]: a rank for each GPU, on nodes with four.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=00:10:00
set -e
: "${1:?name the program to run: sbatch slurm.sh PROGRAM [ARGUMENTS]}"
module load selvage # and the site's MPI and GPU toolkit, unless this module loads them
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK

# If the site gives srun no default plug-in for MPI, Open MPI aborts, and MPICH starts each rank as a job of its own.
if [ -z "$SLURM_MPI_TYPE" ] && scontrol show config | grep -Eq '^MpiDefault *= *(none|\(null\))'; then
    if ldd "$(command -v selvage-info)" | grep -q libopen-pal; then plugin=pmix; else plugin=pmi2; fi
    export SLURM_MPI_TYPE=$plugin
fi

# Each rank has to see all its node's GPUs: Selvage picks the nearest, and the peer transport maps the others.
launch=(srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --gpu-bind=none)
# This ends a job that would be wrong or slow. Add --early if the program calls selv_device_choose(), as on a Cray.
"${launch[@]}" selvage-info --check
"${launch[@]}" "$@"
