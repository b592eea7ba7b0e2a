from typing import Any

from django.apps import apps
from django.db import transaction

from monitoring.encryption import SealedField, decrypt, encrypt
from monitoring.errors import ExplainedError
from monitoring.kube import wording
from monitoring.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Encrypt every stored credential with the first of the keys in GUARDRAILS_ENCRYPTION_KEY."

    @transaction.atomic
    def handle(self, *args: str, **options: Any) -> None:
        count = 0
        for model in apps.get_models():
            for name in (field.name for field in model._meta.fields if isinstance(field, SealedField)):
                rows = model._base_manager.all()
                for pk, sealed in rows.select_for_update().values_list("pk", name):
                    try:
                        count += (
                            rows.filter(pk=pk).update(**{name: encrypt(decrypt(sealed))}) if sealed else 0
                        )
                    except ExplainedError as error:
                        row = f"{model._meta.verbose_name} {rows.get(pk=pk)}"
                        raise ExplainedError(f"Nothing was changed, because of the {row}. {error}") from None
        self.say(f"Encrypted {wording.count(count, 'value')} with the first key. The others can go.")
