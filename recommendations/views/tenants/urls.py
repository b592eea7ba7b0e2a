from django.urls import path

from recommendations.views.tenants import editing, quotas, reports, statements

_IN = "clusters/<str:cluster>"
urlpatterns = [
    path(f"{_IN}/tenants/", reports.tenants_page, name="tenants"),
    path(f"{_IN}/tenants/-/add/", editing.add_page, name="tenant-add"),
    path(f"{_IN}/tenants/<str:name>/", reports.tenant_page, name="tenant"),
    path(f"{_IN}/tenants/<str:name>/edit/", editing.edit_page, name="tenant-edit"),
    path(f"{_IN}/statements/", statements.statement_page, name="statements"),
    path(f"{_IN}/statements/<str:month>/", statements.statement_page, name="statement"),
    path(f"{_IN}/statements/<str:month>/csv/", statements.export_file, name="statement-csv"),
    path(f"{_IN}/quotas/", quotas.quotas_page, name="quotas"),
    path(f"{_IN}/quotas/<str:namespace>/", quotas.quota_page, name="quota"),
    path(f"{_IN}/quotas/export/<str:form>/", quotas.export_file, name="quotas-export"),
]
