"""The pages that manage users, their roles and tokens, and the provider's groups."""

from collections import defaultdict

import django_tables2 as tables
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from monitoring.accounts import grants, groups, users
from monitoring.accounts.forms import GrantForm, GroupForm, RoleForm, UserForm
from monitoring.accounts.scopes import administered_by
from monitoring.kube.wording import count
from monitoring.models import Cluster, Grant, GroupRole, Token, User
from monitoring.views.account import TokenForm
from monitoring.web import columns
from monitoring.web.access import cluster_for, site_admin, user_of
from monitoring.web.forms import refusals_on, submitted
from monitoring.web.tables import Listing, render_page

ROLES_NAMED = 3
ROLES_PER_PAGE = 100


class UserTable(tables.Table):  # type: ignore[misc]
    username = columns.WordColumn("User", linkify=lambda record: reverse("user", args=[record["id"]]))
    email = columns.WordColumn("E-mail address")
    access = columns.ProseColumn("Access")
    method = columns.WordColumn("Signs in with")
    last_login = columns.AgeColumn("Last sign-in", default="never")


def _roles(held: QuerySet[Grant]) -> dict[int, list[str]]:
    """In words, by user id."""
    roles = defaultdict(list)
    rows = held.order_by("pk").values_list("user", "role", "cluster__name", "tenant__name")
    for user, role, cluster, tenant in rows:
        roles[user].append(f"{role} of {cluster}/{tenant}" if tenant else f"{role} of {cluster}")
    return roles


def _access(user: User, roles: list[str]) -> str:
    if not user.is_active:
        return "Switched off"
    if user.is_superuser:
        return "Site admin"
    more = [f"{len(roles) - ROLES_NAMED} more"] if len(roles) > ROLES_NAMED else []
    return ", ".join(roles[:ROLES_NAMED] + more) or "None yet"


def _method(user: User) -> str:
    return (
        "Single sign-on"
        if user.oidc_identity
        else "Password"
        if user.has_usable_password()
        else "Tokens only"
    )


def users_page(request: HttpRequest) -> HttpResponseBase:
    site_admin(request)
    everyone, roles = User.objects.order_by("username"), _roles(Grant.objects.all())
    rows = [
        vars(user) | {"access": _access(user, roles[user.pk]), "method": _method(user)} for user in everyone
    ]
    active = [user for user in everyone if user.is_active]
    admins = sum(user.is_superuser for user in active)
    context = {
        "title": "Users",
        "answer": f"{count(len(active), 'active user')}, of whom {admins} can change everything.",
        "users": Listing(request, UserTable, rows, title="Users", search=["username", "email", "access"]),
    }
    return render_page(request, "people/users.html", context)


@sensitive_post_parameters()
def add_user_page(request: HttpRequest) -> HttpResponse:
    site_admin(request)
    form = UserForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            return redirect("user", users.save(form.cleaned_data).pk)
    answer = "Next you give them roles. People who use single sign-on are added when they first sign in."
    return render(request, "people/add.html", {"title": "Add a user", "answer": answer, "form": form})


@never_cache
@sensitive_post_parameters()
def user_page(request: HttpRequest, pk: int) -> HttpResponse:
    admin, person = site_admin(request), get_object_or_404(User, pk=pk)
    by_hand = person.is_superuser and not person.admin_by_group
    form = UserForm(
        submitted(request, "user"), initial=vars(person) | {"password": "", "site_admin": by_hand}
    )
    if person.oidc_identity:
        del form.fields["password"]
    role, token = RoleForm(submitted(request, "role")), TokenForm(submitted(request, "token"))
    role.offer(administered_by(admin))
    if form.is_valid():
        with refusals_on(form):
            saved = users.save(form.cleaned_data, person)
            if saved == admin:
                update_session_auth_hash(request, saved)
            messages.success(request, "Saved.")
            return redirect("user", pk) if saved != admin or saved.is_superuser else redirect("fleet")
    if role.is_valid():
        with refusals_on(role):
            grants.give(user=person.username, by=admin, **role.entries)
            return redirect("user", pk)
    if submitted(request, "remove"):
        try:
            users.remove(person)
        except ValidationError as error:
            messages.error(request, error.message)
            return redirect("user", pk)
        messages.success(request, f"Removed {person}.")
        return redirect("users")
    secret = Token.issue(person, **token.cleaned_data) if token.is_valid() else None
    access = _access(person, _roles(person.grants.all())[person.pk])
    context = {
        "title": person.username,
        "answer": f"Access: {access}{', through a group' if person.admin_by_group else ''}.",
        "person": person,
        "form": form,
        "role": role,
        "grants": person.grants.select_related("user", "cluster", "tenant").order_by("cluster__name", "pk"),
        "token": TokenForm() if secret else token,
        "secret": secret,
        "tokens": person.tokens.order_by("-created_at"),
    }
    return render(request, "people/user.html", context)


def access_page(request: HttpRequest, cluster: str) -> HttpResponse:
    shown, admin = cluster_for(request, cluster, "admin"), user_of(request)
    form = GrantForm(request.POST or None)
    form.offer(Cluster.objects.filter(pk=shown.pk))
    if form.is_valid():
        with refusals_on(form):
            grants.give(by=admin, **form.entries)
            return redirect("access", cluster)
    held = Grant.objects.visible_to(admin).filter(cluster=shown).select_related("user", "cluster", "tenant")
    page = Paginator(held.order_by("user__username", "pk"), ROLES_PER_PAGE).get_page(request.GET.get("page"))
    holders = held.values("user").distinct().count()
    who = f"Site admins and {count(holders, 'other user')}" if holders else "Only site admins"
    answer = f"{who} have access to {cluster}."
    context = {"cluster": shown, "title": "Access", "answer": answer, "form": form, "page": page}
    return render(request, "people/access.html", context)


@require_POST
def take_grant(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    grant = get_object_or_404(Grant.objects.visible_to(user), pk=pk)
    try:
        grants.take(grant)
    except ValidationError as error:
        messages.error(request, error.message)
    if user.is_superuser and "from_user" in request.POST:
        return redirect("user", grant.user_id)
    still_admin = administered_by(user).filter(pk=grant.cluster_id).exists()
    return redirect("access", grant.cluster.name) if still_admin else redirect("fleet")


def groups_page(request: HttpRequest) -> HttpResponse:
    form = GroupForm(request.POST or None)
    form.offer(administered_by(site_admin(request)), everywhere="The whole site")
    if form.is_valid():
        with refusals_on(form):
            groups.map_group(**form.entries)
            return redirect("groups")
    answer = (
        f"Members of these groups at {settings.OIDC_ISSUER} get these roles each time they sign in."
        if settings.OIDC_ISSUER
        else "Single sign-on is off. The site's operator can name a provider in GUARDRAILS_OIDC_ISSUER."
    )
    mapped = GroupRole.objects.select_related("cluster", "tenant").order_by("group", "pk")
    context = {"title": "Groups", "answer": answer, "form": form, "mapped": mapped}
    return render(request, "people/groups.html", context)


@require_POST
def unmap_group(request: HttpRequest, pk: int) -> HttpResponse:
    site_admin(request)
    groups.unmap(get_object_or_404(GroupRole, pk=pk))
    return redirect("groups")


urlpatterns = [
    path("users/", users_page, name="users"),
    path("users/add/", add_user_page, name="user-add"),
    path("users/<int:pk>/", user_page, name="user"),
    path("users/groups/", groups_page, name="groups"),
    path("users/groups/<int:pk>/remove/", unmap_group, name="group-remove"),
    path("grants/<int:pk>/remove/", take_grant, name="grant-remove"),
    path("clusters/<str:cluster>/access/", access_page, name="access"),
]
