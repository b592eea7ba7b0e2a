"""Part of the site's settings, so it imports nothing."""

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "monitoring.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["monitoring.api.authentication.WithinTokenScope"],
    "DEFAULT_PARSER_CLASSES": ["monitoring.api.encoding.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["monitoring.api.encoding.JsonRenderer"],
    "DEFAULT_PAGINATION_CLASS": "monitoring.api.listing.Pages",
    "DEFAULT_FILTER_BACKENDS": [
        "monitoring.api.listing.ClusterFilter",
        "django_filters.rest_framework.DjangoFilterBackend",
        "monitoring.api.listing.Ordering",
    ],
    "DEFAULT_SCHEMA_CLASS": "monitoring.api.schema.Schema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "monitoring.api.errors.error_response",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Cluster Guardrails",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. Names end in their unit; null is unknown.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    # Choices stay inside their fields: as components, every `kind` and `status` would compete for one name.
    "POSTPROCESSING_HOOKS": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {
        "deepLinking": True,
        "docExpansion": "none",
        "filter": True,
        "defaultModelsExpandDepth": 0,
        "validatorUrl": None,
    },
}
