"""What endpoints are built from."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from rest_framework import generics, serializers
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.request import Request
from rest_framework.views import APIView

from monitoring.accounts.roles import Audience
from monitoring.api.listing import Ordering
from monitoring.models import Cluster, User
from monitoring.web.access import cluster_for, site_admin, user_of

M = TypeVar("M", bound=Model)


class Endpoint(APIView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "%00" in request.get_full_path() or "\0" in request.META.get("QUERY_STRING", ""):
            raise ParseError("The URL holds a NUL character.")  # PostgreSQL would refuse the query

    @property
    def user(self) -> User:
        return user_of(self.request)

    def cluster(self, audience: Audience = "tenant") -> Cluster:
        """The cluster that the path names as `<cluster>`."""
        return cluster_for(self.request, self.kwargs["cluster"], audience)

    def validated(self, shape: "type[serializers.Serializer[Any]]") -> dict[str, Any]:
        """The query of a GET, or else the body."""
        is_query = self.request.method in ("GET", "HEAD")
        serializer = shape(data=self.request.query_params if is_query else self.request.data)
        # Otherwise a misspelt field would be answered with success, and change nothing.
        if not is_query and (unknown := sorted(set(self.request.data) - set(serializer.fields))):
            raise ValidationError(
                {unknown[0][:80]: f"No such field. There are {', '.join(serializer.fields)}."}
            )
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class VisibleRows(Endpoint, generics.GenericAPIView[M]):
    # No docstrings on the generic views: the OpenAPI document would show them for endpoints that lack one.
    cluster_lookup = "cluster__name"

    def get_queryset(self) -> QuerySet[M]:
        rows: Any = super().get_queryset()
        if getattr(self, "swagger_fake_view", False):
            return rows.none()  # type: ignore[no-any-return]
        visible: QuerySet[M] = rows.visible_to(self.user)
        # One query for the few clusters; a join would repeat each one's credentials on every row.
        return visible.prefetch_related("cluster") if hasattr(visible.model, "cluster") else visible


class VisibleList(VisibleRows[M], generics.ListAPIView[M]):
    pass


class VisibleDetail(VisibleRows[M], generics.RetrieveAPIView[M]):
    filter_backends = ()


class SiteRows(Endpoint, generics.GenericAPIView[M]):
    # Rows of no cluster, which are for site admins alone.
    filter_backends = (Ordering,)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        site_admin(request)


class RowSerializer(serializers.ModelSerializer[M]):
    cluster: "serializers.SlugRelatedField[Cluster]" = serializers.SlugRelatedField(
        slug_field="name", read_only=True
    )
