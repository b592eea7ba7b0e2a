"""A user's own mail: the digest, the rules that name them, and unsubscribing."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.signing import BadSignature
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from monitoring.alerts import recipients, trials
from monitoring.alerts.forms import DigestForm
from monitoring.alerts.tables import log_of
from monitoring.errors import InputError
from monitoring.models import User
from monitoring.web.access import user_of
from monitoring.web.tables import render_page

NO_MAIL = "No mail is sent, because this site has no mail server. Its operator can set one in EMAIL_URL."


def _answer(user: User, wanted: bool) -> str:
    if not settings.MAIL_ENABLED:
        return NO_MAIL
    if not user.email:
        return "Give your address to get alerts and the digest."
    if not wanted:
        return "The daily digest is off."
    when = f"{settings.DIGEST_HOUR:02}:00 ({user.time_zone})"
    return f"The digest goes to {user.email} at {when}, on days with something to tell."


def digest_page(request: HttpRequest) -> HttpResponseBase:
    user = user_of(request)
    wanted = recipients.wants_digest(user)
    chosen = {"email": user.email, "time_zone": user.time_zone, "wants_digest": wanted}
    form = DigestForm(request.POST or None, initial=chosen)
    if form.is_valid():
        User.objects.filter(pk=user.pk).update(**form.cleaned_data)
        user.refresh_from_db()
        messages.success(request, "Saved.")
        if "send" in request.POST:
            try:
                trials.try_digest(user)
            except InputError as error:
                messages.error(request, str(error))
        return redirect("digest")
    context = {
        "title": "Your mail",
        "answer": _answer(user, wanted),
        "form": form,
        "mail_enabled": settings.MAIL_ENABLED,
        "report": trials.preview(user),
        "trial": trials.latest(user),
        "subscriptions": recipients.own_rules(user),
        "log": log_of(request, user.deliveries.all()),
    }
    return render_page(request, "alerts/digest.html", context)


@require_POST
def choose(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    subscription = get_object_or_404(recipients.own_rules(user), pk=pk)
    recipients.set_subscribed(user.pk, subscription.rule_id, "subscribe" in request.POST)
    return redirect("digest")


@login_not_required
@csrf_exempt  # a mail program posts here with no cookies; the signature is the proof
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """Mail scanners open every link, so only a POST acts."""
    try:
        user_id, rule_id = recipients.signed_for(token)
    except BadSignature:
        return render(request, "alerts/unsubscribe.html", {"broken": True}, status=404)
    if request.method == "POST":
        recipients.set_subscribed(user_id, rule_id, False)
    context = {"what": "this rule's messages" if rule_id else "the daily digest"}
    return render(request, "alerts/unsubscribe.html", context | {"done": request.method == "POST"})


urlpatterns = [
    path("digest/", digest_page, name="digest"),
    path("digest/rules/<int:pk>/", choose, name="subscription"),
    path("unsubscribe/<str:token>/", unsubscribe, name="unsubscribe"),
]
