"""submitit: an array with a failing task, a job on two nodes, a time-out and a cancellation."""

import json
import time
from pathlib import Path

import submitit

SECONDS_TO_SIGNAL = 15  # Python must have started by then, even on a busy machine.


def inverse(number):
    return 1 / number


def rank():
    job = submitit.JobEnvironment()
    return [job.global_rank, job.num_tasks, job.hostnames[job.node]]


def endless():
    Path("started").touch()
    time.sleep(600)


class Training(submitit.helpers.Checkpointable):
    """Only its checkpoint can tell the second run that there was a first."""

    def __init__(self):
        self.runs = []

    def __call__(self):
        self.runs.append(submitit.JobEnvironment().job_id)
        if len(self.runs) == 1:
            time.sleep(600)
        return self.runs


def executor(**parameters):
    made = submitit.AutoExecutor(folder="logs/%j", cluster="slurm")
    made.update_parameters(**{"timeout_min": 10, "mem_gb": 0.5, **parameters})
    return made


def final_state(job):
    while not job.watcher.is_done(job.job_id, mode="force"):
        time.sleep(0.2)
    return job.state


def main():
    timed = executor(timeout_min=1, slurm_signal_delay_s=60 - SECONDS_TO_SIGNAL)
    training = timed.submit(Training())
    cancelled = executor().submit(endless)
    while not Path("started").exists():
        assert not cancelled.done(), cancelled.state
        time.sleep(0.1)
    later = executor(slurm_array_parallelism=1, slurm_dependency=f"afterany:{cancelled.job_id}")
    array = later.map_array(inverse, [4, 0, 2])
    seen = {"last_task_at_first": array[-1].get_info()["State"]}
    cancelled.cancel()
    seen["array"] = [str(task.exception() or task.result()) for task in array]
    wide = executor(nodes=2, tasks_per_node=1).submit(rank)
    seen["ranks"] = wide.results()
    seen["training"] = {"id": training.job_id, "runs": training.result(), "log": training.stdout()}
    seen["states"] = [final_state(job) for job in (*array, wide, training, cancelled)]
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
