"""Dask, with the class that the argument names, on a cluster that has room for one worker."""

import json
import os
import subprocess
import sys

import dask_jobqueue
from distributed import Client


def own_job():
    return os.environ.get("PBS_JOBID") or os.environ["SLURM_JOB_ID"]


def main(kind):
    cluster = getattr(dask_jobqueue, kind)(
        cores=2,
        processes=1,
        memory="1GiB",
        walltime="00:10:00",
        queue="main",
        account="lab",
        log_directory="logs",
        local_directory=os.getcwd(),
        nanny=False,
        worker_extra_args=["--host", "127.0.0.1", "--no-dashboard"],
        scheduler_options={"host": "127.0.0.1", "dashboard": False, "dashboard_address": None},
    )
    with cluster, Client(cluster) as client:
        cluster.scale(jobs=3)
        squares = client.map(pow, range(10), [2] * 10)
        seen = {"sum": client.submit(sum, squares).result()}
        seen["failure"] = type(client.submit(divmod, 1, 0).exception()).__name__

        # The next job takes the place of a cancelled one, and computes again what was lost.
        first = client.submit(own_job, pure=False).result()
        subprocess.run([cluster.job_cls.cancel_command, first], check=True)
        while (second := client.submit(own_job, pure=False).result()) == first:
            pass
        seen["jobs"] = [first, second]
        seen["largest"] = client.submit(max, squares).result()
    print(json.dumps(seen))


if __name__ == "__main__":
    main(sys.argv[1])
