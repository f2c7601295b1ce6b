"""Two Ray nodes of one CPU each, on loopback. A line of input makes it kill a worker that is in the middle of a run."""

import os
import signal
import sys
import time

import psutil
from ray._private.node import Node
from ray.cluster_utils import Cluster

# The dashboard's process probes cloud metadata addresses and reports to Ray's makers, even when told not to.
Node.start_api_server = lambda *_, **__: None

NODE = {"num_cpus": 1, "object_store_memory": 100 * 2**20, "include_dashboard": False, "no_monitor": True}


def running_trainers():
    for process in psutil.Process().children(recursive=True):
        try:
            if any(part.startswith("--resume=") for part in process.cmdline()):
                yield process
        except psutil.Error:
            continue


cluster = Cluster(initialize_head=True, head_node_args=NODE)
try:
    # Ray takes the number of GPUs on trust.
    cluster.add_node(**NODE, num_gpus=2)
    print(cluster.address, flush=True)
    for _ in sys.stdin:
        # With one CPU a node, two at once means that both nodes are at work.
        while len(trainers := list(running_trainers())) < 2:
            time.sleep(0.02)
        os.kill(trainers[0].ppid(), signal.SIGKILL)
        print("killed", flush=True)
finally:
    cluster.shutdown()
