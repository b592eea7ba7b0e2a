from django.urls import include, path

from monitoring.views import (
    account,
    cluster_settings,
    connecting,
    findings,
    hub,
    jobs,
    namespaces,
    nodes,
    overview,
    polls,
    ratios,
    runtimes,
    workloads,
)
from monitoring.web import plotly_script

of_cluster = [
    path("", overview.cluster_page, name="cluster"),
    path("findings/", findings.findings_page, name="findings"),
    path("findings/<int:pk>/", findings.finding_page, name="finding"),
    path("nodes/", nodes.nodes_page, name="nodes"),
    path("nodes/<path:name>/", nodes.node_page, name="node"),
    path("namespaces/", namespaces.namespaces_page, name="namespaces"),
    path("namespaces/<path:name>/", namespaces.namespace_page, name="namespace"),
    path("workloads/", workloads.workloads_page, name="workloads"),
    path("workloads/<str:namespace>/<str:kind>/<path:name>/", workloads.workload_page, name="workload"),
    path("ratios/", ratios.ratios_page, name="ratios"),
    path("runtimes/", runtimes.runtimes_page, name="runtimes"),
    path("polls/", polls.polls_page, name="polls"),
    path("polls/now/", polls.poll_now, name="poll-now"),
    path("settings/", cluster_settings.settings_page, name="cluster-settings"),
    path("settings/checks/<str:name>/", cluster_settings.check_page, name="check-settings"),
    path("settings/credentials/", connecting.credentials_page, name="cluster-credentials"),
    path("settings/jupyterhub/", hub.hub_page, name="hub-settings"),
    path("settings/remove/", cluster_settings.remove, name="cluster-remove"),
]

urlpatterns = [
    path("clusters/<str:cluster>/", include(of_cluster)),
    path("add-cluster/", connecting.add_page, name="cluster-add"),
    path("add-cluster/imports/<int:pk>/", connecting.import_page, name="cluster-import"),
    path("connection-tests/<int:pk>/", connecting.result_of_test, name="connection-test"),
    path("account/", account.account_page, name="account"),
    path("account/tokens/<int:pk>/revoke/", account.revoke_token, name="token-revoke"),
    path("jobs/<int:pk>/", jobs.progress, name="job-progress"),
    path("plotly.js", plotly_script.script, name="plotly-script"),
]
