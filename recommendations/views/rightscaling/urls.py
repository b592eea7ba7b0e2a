from django.urls import include, path

from recommendations.views.rightscaling import experiments, plans, presets, prices

of_cluster = [
    path("rightscaling/", plans.plan_page, name="rightscaling"),
    path("rightscaling/settings/", plans.settings_page, name="rightscaling-settings"),
    path("experiments/", experiments.experiments_page, name="experiments"),
    path("experiments/<int:pk>/", experiments.experiment_page, name="experiment"),
    path("calculator/", experiments.calculator_page, name="calculator"),
]
urlpatterns = [
    path("clusters/<str:cluster>/", include(of_cluster)),
    path("calculator/", experiments.calculator_page, name="new-cluster"),
    path("calculator/<int:pk>/", experiments.experiment_page, name="new-cluster-plan"),
    path("calculator/presets/", presets.presets_page, name="size-presets"),
    path("price-lists/", prices.prices_page, name="price-lists"),
]
