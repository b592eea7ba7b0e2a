from django.urls import path

from recommendations.views.actions import action, keep_running, lists, services, settings

_BASE = "clusters/<str:cluster>/"
urlpatterns = [
    path(_BASE + "actions/", lists.actions_page, name="actions"),
    path(_BASE + "actions/settings/", settings.settings_page, name="action-settings"),
    path(_BASE + "actions/<int:pk>/", action.action_page, name="action"),
    path(_BASE + "actions/<int:pk>/export/<str:form>/", action.export_file, name="action-export"),
    path(_BASE + "audit/", lists.audit_page, name="audit"),
    path(_BASE + "services/", services.services_page, name="services"),
    path(_BASE + "services/<str:name>/", services.service_page, name="service"),
    path("keep-running/<str:token>/", keep_running.keep_running_page, name="keep-running"),
]
