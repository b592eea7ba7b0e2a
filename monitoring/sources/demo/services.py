"""The demo's long-running services and scheduled jobs."""

from functools import partial

from monitoring.sources.demo.apps import App
from monitoring.sources.demo.hardware import ANALYTICS, CAS, COMPUTE, GPUS, STATELESS

_agent = partial(App, kind="DaemonSet", rhythm="steady", priority_class="system-node-critical")
_system = partial(App, "kube-system", rhythm="steady", priority_class="system-cluster-critical")
_monitoring = partial(App, "monitoring", rhythm="steady", release="helm")
_portal = partial(App, "portal", release="argocd")
_scoring = partial(App, "scoring", release="argocd")
_cpd = partial(App, "cpd", release="helm")
_sas = partial(App, "sas-viya", group=STATELESS, prefers_only=True)
_cron = partial(App, "etl", kind="CronJob", rhythm="steady", release="argocd")

_CLUSTER = (
    _agent("kube-system", "aws-node", 0, 50, 96, memory_limit_mib=0),
    _agent("kube-system", "kube-proxy", 0, 100, 64),
    _agent("kube-system", "ebs-csi-node", 0, 30, 120),
    _agent("monitoring", "node-exporter", 0, 50, 64, release="helm", priority_class=""),
    _agent("monitoring", "log-shipper", 0, 100, 128, release="helm", priority_class="", shut_out=True),
    _system("coredns", 3, 100, 128, spread="zones", max_unavailable=1),
    _system("metrics-server", 2, 100, 200, spread="hosts", max_unavailable=1),
    _system("karpenter", 2, 500, 1024, spread="hosts", max_unavailable=1, release="helm"),
    _system("cluster-autoscaler", 1, 100, 600, release="helm"),
    _monitoring("prometheus", 2, 1000, 6144, kind="StatefulSet", volume_gib=200, spread="hosts"),
    _monitoring("alertmanager", 3, 50, 128, kind="StatefulSet", volume_gib=2, spread="zones"),
    _monitoring("grafana", 2, 200, 512, rhythm="office"),
    App("argocd", "argocd-server", 2, 100, 256, release="helm"),
    App("argocd", "argocd-repo-server", 2, 250, 512, release="helm"),
    App("argocd", "argocd-application-controller", 1, 500, 1536, kind="StatefulSet", release="helm"),
    App("jupyterhub", "hub", 1, 200, 512, release="helm", volume_gib=10, max_unavailable=0),
    App("jupyterhub", "proxy", 2, 100, 128, release="helm"),
    App("rstudio", "workbench", 2, 500, 2048, release="helm"),
)

_PORTAL = (
    _portal("gateway", 6, 250, 256, spread="zones", hpa=(12, 70), max_unavailable=1, peak_cpu_m=150),
    _portal("web", 12, 200, 384, sidecar=True, spread="zones", hpa=(24, 60), max_unavailable=2),
    _portal("catalog-api", 10, 250, 512, sidecar=True, max_unavailable=2),
    _portal("search", 4, 2000, 6144, peak_cpu_m=260, peak_memory_mib=1500),  # far too large
    _portal("sessions", 3, 100, 1024, kind="StatefulSet", volume_gib=8, spread="hosts", max_unavailable=1),
    _portal("postgres", 3, 1000, 4096, kind="StatefulSet", volume_gib=100, spread="zones", max_unavailable=1),
    _portal("report-renderer", 4, 200, 512, memory_limit_mib=768, peak_memory_mib=720, trouble="oom-killed"),
    _portal("notifier", 1, 100, 256, trouble="crash-loop"),
    _portal("thumbnails", 6, 100, 256, trouble="bad-image"),
    _portal("audit-writer", 6, 100, 256, rhythm="steady"),
)

_SCORING = (
    # These ask for next to nothing, so the scheduler has crowded them onto two nodes.
    _scoring("fraud-model", 6, 100, 1024, cpu_limit_m=8000, rhythm="greedy", on=(0, 1), max_unavailable=2),
    _scoring("credit-model", 2, 100, 1024, cpu_limit_m=12000, rhythm="greedy", on=(0, 1)),
    _scoring("feature-cache", 3, 250, 1024, memory_limit_mib=24576, peak_memory_mib=2600, on=(2,)),
    _scoring("router", 8, 200, 256, hpa=(16, 60), spread="zones", max_unavailable=1),
    App("etl", "schema-watcher", 4, 0, 0, peak_cpu_m=220, peak_memory_mib=700, rhythm="steady"),
    _scoring("explainer", 6, 150, 512, peak_cpu_m=420, peak_memory_mib=660),  # too small
    _scoring("embedder", 3, 4000, 16384, gpus=1, group=GPUS, on=(0,)),
    _scoring("retrain", 1, 16000, 65536, kind="Job", gpus=8, group=GPUS, trouble="pending", age_days=0.125),
)

_CLOUD_PAK = (
    _cpd("zen-core", 4, 200, 512, cpu_limit_m=1000, spread="zones", max_unavailable=1),
    _cpd("zen-core-api", 4, 200, 512, cpu_limit_m=1000),
    _cpd("zen-metastore", 3, 500, 2048, kind="StatefulSet", volume_gib=20, spread="hosts", max_unavailable=1),
    _cpd("usermgmt", 3, 200, 256, cpu_limit_m=1000),
    _cpd("ibm-nginx", 3, 200, 256, cpu_limit_m=400),
    _cpd("asset-files-api", 4, 150, 512, cpu_limit_m=4000),
    _cpd("catalog-api", 4, 1000, 4096, cpu_limit_m=2000, peak_cpu_m=180, peak_memory_mib=1700),
    _cpd("spawner-api", 3, 100, 256, trouble="terminating"),
    _cpd("portal-projects", 4, 100, 512),
    _cpd("jobs-api", 4, 100, 384),
    _cpd("event-logger", 3, 50, 128, rhythm="steady"),
    _cpd("rabbitmq", 3, 200, 1024, kind="StatefulSet", volume_gib=10, spread="hosts", rhythm="steady"),
)

_SAS_SERVICES = (
    "logon-app",
    "files",
    "folders",
    "identities",
    "authorization",
    "audit",
    "launcher",
    "studio",
)
_SAS = (
    _sas(
        "sas-cas-server",
        3,
        12000,
        98304,
        kind="StatefulSet",
        group=CAS,
        spread="hosts",
        memory_limit_mib=98304,
    ),
    *(_sas(f"sas-{name}", 3, 400, 1536, cpu_limit_m=2000) for name in _SAS_SERVICES),
    _sas("sas-visual-analytics", 3, 500, 2048, cpu_limit_m=2000),
    _sas("sas-microanalytic-score", 3, 500, 2048, cpu_limit_m=2000, drifted=True),
    _sas("sas-compute", 7, 1500, 4096, group=COMPUTE, cpu_limit_m=2000, trouble="evicted"),
)

_DATA = (
    App(
        "warehouse",
        "query-worker",
        14,
        1500,
        12288,
        kind="StatefulSet",
        group=ANALYTICS,
        volume_gib=250,
        max_unavailable=1,
        release="helm",
        grows=True,
    ),
    App("warehouse", "coordinator", 2, 500, 4096, group=ANALYTICS, spread="hosts", release="helm"),
    App("etl", "scheduler", 2, 500, 1024, release="argocd", rhythm="steady"),
    App("etl", "worker", 10, 400, 1536, release="argocd", rhythm="night"),
    App("etl", "kafka", 3, 500, 4096, kind="StatefulSet", volume_gib=500, spread="zones", max_unavailable=1),
    _cron("load-orders", 1, 3000, 6144, daily_run=(0, 40)),
    _cron("load-customers", 1, 2000, 4096, daily_run=(0, 25)),
    _cron("rebuild-search-index", 1, 3000, 8192, daily_run=(0, 50)),
    _cron("export-ledger", 1, 2000, 4096, daily_run=(0, 30)),
    _cron("back-up-catalog", 1, 1500, 2048, daily_run=(0, 20)),
    _cron("compact-tables", 1, 2500, 6144, daily_run=(0, 45)),
    _cron("morning-report", 1, 500, 1024, daily_run=(6 * 60 + 30, 20)),
)

SERVICES = (*_CLUSTER, *_PORTAL, *_SCORING, *_CLOUD_PAK, *_SAS, *_DATA)
