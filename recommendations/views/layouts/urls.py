from django.urls import include, path

from recommendations.views.layouts import editing, frame, partitions, placement

of_cluster = [
    path("placement/", placement.placement_page, name="placement"),
    path("partitions/", partitions.partitions_page, name="partitions"),
]
for kind in ("placement", "partitions"):
    of_cluster += [
        path(f"{kind}/plan/", editing.edit_page, {"kind": kind}, name=f"{kind}-plan"),
        path(f"{kind}/files/", frame.download, {"kind": kind}, name=f"{kind}-files"),
    ]
urlpatterns = [path("clusters/<str:cluster>/", include(of_cluster))]
