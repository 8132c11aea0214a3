#!/bin/bash
# Runs a launcher on every host of a Cloud TPU slice:
#
#   TPU=my-slice ZONE=us-central2-b REPO=/mnt/shared/kbel \
#     launch/examples/cloud_tpu.sh train --config=configs/paper.py --workdir=/mnt/shared/runs/paper
#
# REPO, the data and the workdir must be on a file system that every host mounts, such as Filestore; kbel does not
# read gs:// paths. REPO's .venv needs `pip install "jax[tpu]"`. After a preemption, run the same line to resume.
set -euo pipefail

launcher=${1:?name a launcher: train, sweep, index or link}
shift
command="cd $(printf %q "${REPO:?}") && $(printf '%q ' .venv/bin/python -m "launch.$launcher" --cluster "$@")"
gcloud compute tpus tpu-vm ssh "${TPU:?}" --zone="${ZONE:?}" --worker=all --command="$command"
