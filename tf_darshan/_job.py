"""Which process of which job this is, as its launcher says."""

import contextlib
import json
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path

# (rank, size). An MPI launcher inside a Slurm allocation leaves SLURM_PROCID at 0, so MPI is first.
_RANK_VARIABLES = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("PMIX_RANK", "SLURM_NTASKS"),
    ("PALS_RANKID", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_NTASKS"),
)
# The ranks on this host. Slurm gives those of each host, as in "4(x2),3".
_NEIGHBOUR_VARIABLES = (
    "OMPI_COMM_WORLD_LOCAL_SIZE",
    "MPI_LOCALNRANKS",
    "MV2_COMM_WORLD_LOCAL_SIZE",
    "PALS_LOCAL_SIZE",
    "SLURM_STEP_TASKS_PER_NODE",
)
_JOB_VARIABLES = ("SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID", "LSB_JOBID", "COBALT_JOBID")
# TensorFlow numbers the chief before the workers.
_TASK_ORDER = ("chief", "master", "worker", "ps", "evaluator")


def rank_and_size(environ: Mapping[str, str] = os.environ) -> tuple[int, int]:
    """This process's rank and the number of ranks; 0 for whichever is not known."""
    if (from_tensorflow := _from_tf_config(environ.get("TF_CONFIG", ""))) is not None:
        return from_tensorflow
    for rank, size in _RANK_VARIABLES:
        if environ.get(rank, "").strip().isdecimal():
            count = environ.get(size, "").strip()
            return int(environ[rank]), int(count) if count.isdecimal() else 0
    return 0, 0


def has_launcher() -> bool:
    """Whether mpirun, srun or their like started this process, so that it may use MPI."""
    return any(os.environ.get(rank) for rank, _ in _RANK_VARIABLES)


def usable_cores() -> int:
    """Those that the process may run on, or its share of the host, or its container's quota."""
    counts = (re.match(r"\s*([1-9]\d*)", os.environ.get(name, "")) for name in _NEIGHBOUR_VARIABLES)
    neighbours = next((int(count[1]) for count in counts if count), 1)
    cores = min(len(os.sched_getaffinity(0)), math.ceil((os.cpu_count() or 1) / neighbours))
    with contextlib.suppress(OSError, ValueError):  # With no quota, the file begins with "max".
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


def job_id() -> str:
    """The batch system's name for the job, or "" outside one."""
    return next((os.environ[name].strip() for name in _JOB_VARIABLES if os.environ.get(name)), "")


def _from_tf_config(text: str) -> tuple[int, int] | None:
    try:
        config = json.loads(text)
        task, cluster = config["task"], config.get("cluster", {})
        sizes = [len(cluster.get(kind, ())) for kind in _TASK_ORDER]
        rank = sum(sizes[: _TASK_ORDER.index(task.get("type", "worker"))]) + int(task["index"])
    except (ValueError, KeyError, TypeError, AttributeError):
        return None  # TensorFlow reports a bad TF_CONFIG, where the job uses it.
    return (rank, sum(sizes)) if rank >= 0 else None
