"""Several forms on one page."""

from django.http import HttpRequest, QueryDict


def submitted(request: HttpRequest, form: str) -> QueryDict | None:
    """The posted data, if it came from `<button name="form" value="FORM">`."""
    return request.POST if request.POST.get("form") == form else None
