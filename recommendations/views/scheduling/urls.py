from django.urls import include, path

from recommendations.views.scheduling import fit, loss, pending, policies, rebalance

of_cluster = [
    path("rebalance/", rebalance.rebalance_page, name="rebalance"),
    path("fit/", fit.fit_page, name="fit"),
    path("loss/", loss.loss_page, name="loss"),
    path("pending/", pending.pending_page, name="pending"),
    path("policies/", policies.policies_page, name="policies"),
]
urlpatterns = [path("clusters/<str:cluster>/", include(of_cluster))]
