"""The forms of the pages that manage people. users.py, grants.py and groups.py judge what is entered."""

from django import forms

from monitoring.accounts.scopes import ScopedForm
from monitoring.models import Grant
from monitoring.web.forms import NamesField

ROLES = (
    "A viewer reads. An editor also snoozes findings and stops their own runtimes. A tenant's admin stops "
    "any in the tenant. Only an admin of the whole cluster changes it."
)


class UserForm(forms.Form):
    username = forms.CharField(max_length=150)
    email = forms.EmailField(label="E-mail address", required=False, max_length=254)
    password = forms.CharField(
        label="New password",
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 12 characters. A user who has never had one can only use tokens.",
    )
    owner_names = NamesField(
        label="Runtime owner names",
        help_text="What JupyterHub or another platform calls this person, if not their username. "
        "Separate several with commas.",
    )
    site_admin = forms.BooleanField(label="Site admin: sees and changes everything", required=False)
    is_active = forms.BooleanField(label="Active: may sign in and use tokens", required=False, initial=True)


class RoleForm(ScopedForm):
    role = forms.ChoiceField(choices=Grant.Role.choices, help_text=ROLES)


class GrantForm(RoleForm):
    user = forms.CharField(label="Username", max_length=150)
    field_order = ["user"]


class GroupForm(RoleForm):
    group = forms.CharField(max_length=255, help_text="Exactly as the provider sends it.")
    field_order = ["group"]
