"""A user's own address, password and API tokens."""

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.password_validation import password_validators_help_texts
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from monitoring.models import Token, User
from monitoring.web.access import user_of
from monitoring.web.forms import submitted


class MailForm(forms.Form):
    email = forms.EmailField(label="E-mail address", required=False, max_length=254)


class PasswordForm(PasswordChangeForm):
    def __init__(self, user: User, data: QueryDict | None) -> None:
        super().__init__(user, data)
        self.fields["old_password"].widget.attrs.pop("autofocus")
        self.fields["new_password1"].help_text = " ".join(password_validators_help_texts())
        self.fields["new_password2"].help_text = ""


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What is it for?")
    days = forms.IntegerField(
        label="Days until it expires", initial=Token.DEFAULT_DAYS, min_value=1, max_value=Token.MAX_DAYS
    )
    can_write = forms.BooleanField(label="Allow changes, not only reading", required=False)


@never_cache
@sensitive_post_parameters()
def account_page(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    mail = MailForm(submitted(request, "mail"), initial={"email": user.email})
    password = PasswordForm(user, submitted(request, "password"))
    token = TokenForm(submitted(request, "token"))
    if mail.is_valid():
        User.objects.filter(pk=user.pk).update(**mail.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("account")
    if password.is_valid():
        update_session_auth_hash(request, password.save())
        messages.success(request, "Your password is changed, and your other sessions are signed out.")
        return redirect("account")
    secret = Token.issue(user, **token.cleaned_data) if token.is_valid() else None
    context = {
        "title": "Your account",
        "answer": f"Signed in as {user.username}{', a site admin' if user.is_superuser else ''}.",
        "mail": mail,
        "password": password,
        "token": TokenForm() if secret else token,
        "secret": secret,
        "tokens": user.tokens.order_by("-created_at"),
    }
    return render(request, "pages/account.html", context)


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    token = get_object_or_404(Token.objects.all() if user.is_superuser else user.tokens.all(), pk=pk)
    token.delete()
    messages.success(request, "The token is revoked.")
    return redirect("account") if token.user_id == user.pk else redirect("user", token.user_id)
