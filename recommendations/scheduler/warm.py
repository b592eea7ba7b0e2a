"""`python -m recommendations.scheduler.warm` compiles the kernel, so that no first command has to."""

from monitoring.kube.pods import Pod, PodSpec, Ref
from monitoring.kube.snapshot import Snapshot
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.simulator import Simulator


def load_kernel() -> None:
    pod = Pod("", "", PodSpec(), Ref("", "", ""))
    run = Simulator(Demand(Snapshot(pods=(pod,)))).as_it_is()
    run.schedule([0])
    run.rank(0)


if __name__ == "__main__":
    load_kernel()
