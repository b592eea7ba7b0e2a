from django.urls import include, path

from monitoring.api import account, checks, clusters, docs, findings, jobs, overview, polls, runtimes, state

of_cluster = [
    path("", clusters.ClusterDetail.as_view(), name="cluster"),
    path("overview/", overview.ClusterOverview.as_view(), name="cluster-overview"),
    path("pools/", overview.PoolLoads.as_view(), name="pool-loads"),
    path("idle/", runtimes.IdleTotals.as_view(), name="idle"),
    path("jupyterhub/", runtimes.JupyterHub.as_view(), name="jupyterhub"),
    path("poll/", polls.PollNow.as_view(), name="poll-now"),
    path("credentials/", clusters.Credentials.as_view(), name="credentials"),
    path("connection-tests/", clusters.ConnectionTest.as_view(), name="cluster-connection-tests"),
    path("checks/", checks.CheckList.as_view(), name="checks"),
    path("checks/<str:check>/", checks.CheckSettings.as_view(), name="check"),
]

urlpatterns = [
    path("schema/", docs.OpenApiDocument.as_view(), name="schema"),
    path("docs/", docs.SwaggerPage.as_view(), name="docs"),
    path("overview/", overview.FleetOverview.as_view(), name="overview"),
    path("clusters/", clusters.ClusterList.as_view(), name="clusters"),
    path("clusters/<str:cluster>/", include(of_cluster)),
    path("connection-tests/", clusters.ConnectionTest.as_view(), name="connection-tests"),
    path("imports/", clusters.Import.as_view(), name="imports"),
    path("polls/", polls.PollList.as_view(), name="polls"),
    path("pools/", state.PoolList.as_view(), name="pools"),
    path("nodes/", state.NodeList.as_view(), name="nodes"),
    path("namespaces/", state.NamespaceList.as_view(), name="namespaces"),
    path("workloads/", state.WorkloadList.as_view(), name="workloads"),
    path("pods/", state.PodList.as_view(), name="pods"),
    path("containers/", state.ContainerList.as_view(), name="containers"),
    path("runtimes/", runtimes.RuntimeList.as_view(), name="runtimes"),
    path("findings/", findings.FindingList.as_view(), name="findings"),
    path("findings/<int:pk>/", findings.FindingDetail.as_view(), name="finding"),
    path("findings/<int:pk>/snooze/", findings.Snooze.as_view(), name="snooze"),
    path("finding-events/", findings.FindingEventList.as_view(), name="finding-events"),
    path("jobs/", jobs.JobList.as_view(), name="jobs"),
    path("jobs/<int:pk>/", jobs.JobDetail.as_view(), name="job"),
    path("jobs/<int:pk>/cancel/", jobs.JobCancel.as_view(), name="job-cancel"),
    path("me/", account.Account.as_view(), name="me"),
    path("me/password/", account.Password.as_view(), name="password"),
    path("me/tokens/", account.TokenList.as_view(), name="tokens"),
    path("me/tokens/<int:pk>/", account.TokenDetail.as_view(), name="token"),
]
