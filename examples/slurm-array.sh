#!/usr/bin/env bash
# One batch from a job array. The arguments are keygen's, and --out must be on a file system that all nodes share:
#
#   sbatch --array=0-7 --gpus=1 examples/slurm-array.sh \
#       SLH-DSA-SHA2-128s --manifest serials.csv --to factory.pub --pack --out lot
#
# To finish an interrupted batch, submit it again, with an array of any size. To repeat only some tasks of eight,
# say so: SHARDS=8 sbatch --array=2,5 ...
#
#SBATCH --job-name=hashgrove
#SBATCH --ntasks=1
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -uo pipefail

hashgrove=${HASHGROVE:-build/bin/hashgrove}
shards=${SHARDS:-${SLURM_ARRAY_TASK_COUNT:?give sbatch an --array that counts from 0}}

"$hashgrove" keygen "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" &
worker=$!

# A minute before the time limit: stop cleanly, and go back in the queue. Status 1 alone is no reason to, since a
# damaged batch or a failed check gives it too.
out_of_time=false
trap 'out_of_time=true; kill -USR1 "$worker"' USR1
wait "$worker"
status=$?
if $out_of_time; then
  wait "$worker"
  status=$?
  # The count ends a job whose one part takes longer than the limit.
  ((status != 1 || ${SLURM_RESTART_COUNT:-0} >= ${MOST_REQUEUES:-20})) || scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
