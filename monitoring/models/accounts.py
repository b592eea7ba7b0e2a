"""Users, tenants, the grants that join them, and API tokens."""

import hashlib
import secrets
from datetime import timedelta
from typing import Self

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.utils import timezone

from monitoring.errors import InputError
from monitoring.models.visibility import AdministeredQuerySet, ClusterWideQuerySet
from monitoring.time_zones import zone_of


def validate_zone(name: str) -> None:
    try:
        zone_of(name)
    except InputError as error:
        raise ValidationError(str(error)) from None


class User(AbstractUser):
    """A superuser is the site's admin; everyone else has only their grants."""

    wants_digest = models.BooleanField("send me the daily digest", null=True)  # null: only if an admin
    # Only a site admin sets these: they decide whose runtimes an editor may stop.
    owner_names = models.JSONField("runtime owner names", default=list, blank=True)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_zone])

    # The provider's issuer and subject: the only thing by which a single sign-on finds its user.
    oidc_identity = models.TextField(default="", editable=False)
    oidc_groups = models.JSONField(default=list, editable=False)  # as of the last sign-in
    admin_by_group = models.BooleanField(default=False, editable=False)  # `is_superuser` lasts no longer

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["oidc_identity"], condition=~Q(oidc_identity=""), name="user_identity"
            )
        ]

    @property
    def has_lapsed(self) -> bool:
        """The provider never says who has left. Only a sign-in shows that someone hasn't."""
        unseen_for = timezone.now() - (self.last_login or self.date_joined)
        return bool(self.oidc_identity) and unseen_for > settings.OIDC_TRUSTED_FOR


class TenantQuerySet(ClusterWideQuerySet["Tenant"]):
    def granted(self, user: User) -> Q:
        return super().granted(user) | Q(pk__in=user.grants.exclude(tenant=None).values("tenant"))


class Tenant(models.Model):
    cluster = models.ForeignKey("monitoring.Cluster", models.CASCADE, related_name="tenants")
    name = models.SlugField(max_length=63)
    contact = models.EmailField(blank=True)
    namespaces = models.JSONField(default=list, blank=True, help_text="Names; * is a wildcard.")
    selector = models.CharField(max_length=500, blank=True, help_text="A label selector over namespaces.")

    objects = TenantQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["cluster", "name"], name="tenant_name")]

    def __str__(self) -> str:
        return self.name


class GrantQuerySet(AdministeredQuerySet["Grant"]):
    pass


class Grant(models.Model):
    """A role in one tenant, or with no tenant in the whole cluster."""

    class Role(models.TextChoices):
        VIEWER = "viewer"
        EDITOR = "editor"
        ADMIN = "admin"

    user = models.ForeignKey(User, models.CASCADE, related_name="grants")
    cluster = models.ForeignKey("monitoring.Cluster", models.CASCADE, related_name="grants")
    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, blank=True, related_name="grants")
    role = models.CharField(max_length=16, choices=Role, default=Role.VIEWER)
    group = models.CharField(max_length=255, default="")  # that it came from; empty if made by hand

    objects = GrantQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.user} as {self.role} of {self.tenant or self.cluster}"


class GroupRole(models.Model):
    """What the members of one of the provider's groups are granted. With no cluster, they are site admins."""

    group = models.CharField(max_length=255)
    cluster = models.ForeignKey("monitoring.Cluster", models.CASCADE, null=True, related_name="+")
    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="+")
    role = models.CharField(max_length=16, choices=Grant.Role)

    def __str__(self) -> str:
        return f"{self.group} as {self.role} of {self.tenant or self.cluster or 'the site'}"


class Token(models.Model):
    """Only a hash is kept, so a token is shown once."""

    DEFAULT_DAYS = 90
    MAX_DAYS = 3650

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    can_write = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name or self.prefix

    @classmethod
    def issue(cls, user: User, *, name: str = "", can_write: bool = False, days: int = DEFAULT_DAYS) -> str:
        secret = f"cg_{secrets.token_urlsafe(32)}"
        cls.objects.create(
            user=user,
            name=name,
            prefix=secret[:9],
            digest=_digest(secret),
            can_write=can_write,
            expires_at=timezone.now() + timedelta(days=days),
        )
        return secret

    @classmethod
    def valid(cls, secret: str) -> Self | None:
        current = cls.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)
        return current.select_related("user").filter(digest=_digest(secret)).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
