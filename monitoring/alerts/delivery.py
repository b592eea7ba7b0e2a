"""Handing a message to the mail server. It knows nothing of what the message says."""

from dataclasses import dataclass
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.urls import reverse

from monitoring.errors import ExplainedError


class DeliveryError(ExplainedError):
    """The mail server did not take the message."""


class ServerUnreachableError(DeliveryError):
    """No other message would get through now either."""


@dataclass(frozen=True)
class Message:
    subject: str
    text: str
    html: str


def public_link(url_name: str, *arguments: object) -> str:
    return settings.PUBLIC_URL + reverse(url_name, args=arguments)


def deliver(message: Message, address: str) -> None:
    if not settings.MAIL_ENABLED:
        raise ServerUnreachableError("No mail server is set: give its address in EMAIL_URL.")
    subject = " ".join(message.subject.split())  # it may hold names from a cluster
    mail = EmailMultiAlternatives(
        subject, message.text, to=[address], headers={"Auto-Submitted": "auto-generated"}
    )
    mail.attach_alternative(message.html, "text/html")
    try:
        mail.send()
    except (SMTPRecipientsRefused, SMTPDataError, ValueError) as error:
        raise DeliveryError(f"The mail to {address} was refused: {error}") from error
    except OSError as error:
        raise ServerUnreachableError(f"Could not send mail through {settings.EMAIL_HOST}: {error}") from error
