"""Calling the REST API as a script would."""

from rest_framework.test import APIClient

from monitoring.models import Token


class ApiClient(APIClient):
    """Paths are relative to /api/v1/, and bodies are sent as JSON."""

    def __init__(self, user, *, can_write=True):
        super().__init__(headers={"Authorization": f"Bearer {Token.issue(user, can_write=can_write)}"})

    def generic(self, method, path, *arguments, **options):
        return super().generic(
            method, path if path.startswith("/") else f"/api/v1/{path}", *arguments, **options
        )

    def results(self, path, **query):
        response = self.get(path, query)
        assert response.status_code == 200, response.content
        return response.json()["results"]
