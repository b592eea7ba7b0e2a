"""Handing a message to the mail server. It knows nothing of what the message says."""

from dataclasses import dataclass
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.urls import reverse

from monitoring.errors import ExplainedError


class DeliveryError(ExplainedError):
    """The mail server or the channel did not take the message."""


class ServerUnreachableError(DeliveryError):
    """No other message would get through now either."""


class RejectedError(DeliveryError):
    """The server will never take this message, though it may take others."""


@dataclass(frozen=True)
class Message:
    subject: str
    text: str
    html: str
    unsubscribe_link: str = ""


def public_link(url_name: str, *arguments: object) -> str:
    return settings.PUBLIC_URL + reverse(url_name, args=arguments)


def deliver(message: Message, address: str) -> None:
    if not settings.MAIL_ENABLED:
        raise ServerUnreachableError("No mail server is set: give its address in EMAIL_URL.")
    subject = " ".join(message.subject.split())  # it may hold names from a cluster
    headers = {"Auto-Submitted": "auto-generated"}
    if message.unsubscribe_link:
        headers["List-Unsubscribe"] = f"<{message.unsubscribe_link}>"
        headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    mail = EmailMultiAlternatives(subject, message.text, to=[address], headers=headers)
    mail.attach_alternative(message.html, "text/html")
    try:
        if not mail.send():
            raise DeliveryError("The recipient has no e-mail address.")
    except (SMTPRecipientsRefused, SMTPDataError, ValueError) as error:
        final = isinstance(error, SMTPDataError) and error.smtp_code >= 500
        raise (RejectedError if final else DeliveryError)(
            f"The mail to {address} was refused: {error}"
        ) from error
    except OSError as error:
        raise ServerUnreachableError(f"Could not send mail through {settings.EMAIL_HOST}: {error}") from error
