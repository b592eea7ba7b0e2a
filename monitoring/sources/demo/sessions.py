"""The demo's notebooks, RStudio sessions and Spark applications."""

from dataclasses import replace

from monitoring.sources.demo.apps import App
from monitoring.sources.demo.hardware import ANALYTICS, GPUS, SPARK


def _session(namespace: str, name: str, cpu_m: int, memory_mib: int, idle_hours: float, number: int) -> App:
    age_days = idle_hours / 24 + 1 + 2 * number
    return App(
        namespace,
        name,
        1,
        cpu_m,
        memory_mib,
        "Pod",
        group=ANALYTICS,
        idle_hours=idle_hours,
        age_days=age_days,
    )


def _jupyter(number: int, idle_hours: float) -> App:
    user = f"analyst-{number}"
    return replace(
        _session("jupyterhub", f"jupyter-{user}", 500, 4096, idle_hours, number),
        cpu_limit_m=2000,
        volume_gib=10,
        labels={"app": "jupyterhub", "component": "singleuser-server"},
        annotations={"hub.jupyter.org/username": user},
    )


def _kubeflow(number: int, name: str, idle_hours: float, gpu_node: int | None = None) -> App:
    notebook = replace(
        _session("research", name, 1000, 8192, idle_hours, number),
        kind="Notebook",
        volume_gib=20,
        labels={"notebook-name": name},
        annotations={"notebooks.kubeflow.org/creator": f"researcher-{number}"},
    )
    if gpu_node is None:
        return notebook
    return replace(notebook, cpu_m=6000, memory_mib=32768, gpus=1, group=GPUS, on=(gpu_node,))


def _rstudio(number: int, idle_hours: float) -> App:
    user = f"statistician-{number}"
    return replace(
        _session("rstudio", f"session-{user}", 1000, 6144, idle_hours, number),
        labels={"launcher-instance-id": "workbench"},
        annotations={"user": user},
    )


def _cloud_pak(number: int, name: str, idle_hours: float) -> App:
    labels = {
        "runtime": "true",
        "icpdsupport/projectId": "churn",
        "icpdsupport/createdBy": f"modeller-{number}",
    }
    return replace(_session("cpd", name, 1000, 4096, idle_hours, number), kind="Deployment", labels=labels)


def _spark(
    number: int, name: str, executors: int, idle_hours: float = 0, on: tuple[int, ...] = ()
) -> list[App]:
    labels = {
        "spark-app-name": name,
        "spark-app-selector": f"spark-{number:04}",
        "owner": f"engineer-{number}",
    }
    base = replace(_session("spark-jobs", name, 2000, 7168, idle_hours, 5 * number), group=SPARK, on=on)
    driver = replace(
        base,
        name=f"{name}-driver",
        cpu_m=1000,
        memory_mib=4096,
        labels=labels | {"spark-role": "driver"},
        annotations={"karpenter.sh/do-not-disrupt": "true"},
    )
    workers = replace(
        base, name=f"{name}-exec", replicas=executors, labels=labels | {"spark-role": "executor"}
    )
    return [driver, workers]


SESSIONS = (
    *(_jupyter(number, idle) for number, idle in enumerate((0, 0, 41, 0, 0, 11, 0, 0, 2, 0, 0, 0), 1)),
    _kubeflow(1, "vision-lab", 0, gpu_node=0),
    _kubeflow(2, "llm-finetune", 26, gpu_node=1),
    _kubeflow(3, "forecasting", 0),
    _kubeflow(4, "ab-tests", 3),
    *(_rstudio(number, idle) for number, idle in enumerate((0, 5, 0), 1)),
    _cloud_pak(1, "jupyter-py311-churn", 0),
    _cloud_pak(2, "rstudio-churn", 1.25),
    *_spark(1, "clickstream", 9),
    *_spark(2, "sessionize", 6),
    *_spark(3, "adhoc-join", 2, idle_hours=3, on=(3,)),
)
