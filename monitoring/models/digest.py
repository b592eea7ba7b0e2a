"""How far each user's daily digest has got."""

from django.db import models

from monitoring.models.accounts import User


class DigestMark(models.Model):
    """Written only after the mail server has accepted the mail, or when there was nothing to tell."""

    user = models.OneToOneField(User, models.CASCADE, related_name="digest_mark")
    at = models.DateTimeField()
    # An id rather than a time: a poll's events bear the time at which it began, and are stored later.
    last_event_id = models.BigIntegerField()

    def __str__(self) -> str:
        return f"digest of {self.user} at {self.at}"
