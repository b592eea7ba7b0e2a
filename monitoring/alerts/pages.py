"""The digest's page: where it goes, and what it would say now."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from monitoring.alerts.daily import request_copy
from monitoring.alerts.digest import compose
from monitoring.alerts.recipients import wants_digest
from monitoring.errors import InputError
from monitoring.jobs import queue
from monitoring.models import Job, User
from monitoring.web.access import user_of


class DigestForm(forms.Form):
    email = forms.EmailField(label="E-mail address", required=False, max_length=254)
    wants_digest = forms.BooleanField(label="Send me the daily digest", required=False)


def _answer(user: User) -> str:
    if not settings.MAIL_ENABLED:
        return "No mail is sent, because this site has no mail server. Its operator can set one in EMAIL_URL."
    if not wants_digest(user):
        return "The digest is off."
    if not user.email:
        return "Give your address to get the digest."
    return f"It goes to {user.email} at {settings.DIGEST_HOUR:02}:00 UTC, on days with something to tell."


def digest_page(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = DigestForm(request.POST or None, initial={"email": user.email, "wants_digest": wants_digest(user)})
    if form.is_valid():
        User.objects.filter(pk=user.pk).update(**form.cleaned_data)
        user.refresh_from_db()
        messages.success(request, "Saved.")
        if "send" in request.POST:
            try:
                request_copy(user)
            except InputError as error:
                messages.error(request, str(error))
        return redirect("digest")
    context = {
        "title": "Daily digest",
        "answer": _answer(user),
        "form": form,
        "mail_enabled": settings.MAIL_ENABLED,
        "digest": compose(user),
        "copy": Job.objects.filter(kind="digest-copy", requested_by=user).order_by("pk").last(),
        "daily": queue.find("digest", None) if user.is_superuser else None,
    }
    return render(request, "alerts/digest.html", context)


urlpatterns = [path("digest/", digest_page, name="digest")]
