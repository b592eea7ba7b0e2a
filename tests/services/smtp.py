"""An SMTP server that keeps what it receives."""

import asyncio
import email
import email.policy
from contextlib import contextmanager

from aiosmtpd.controller import Controller

from tests.services.processes import LOOPBACK, free_port, wait_until


class Mailbox:
    def __init__(self, port):
        self.port = port
        self.url = f"smtp://{LOOPBACK}:{port}"
        self.messages = []
        self.refused = set()  # addresses to turn away, as a full mailbox would
        self.stalls, self.stalled = False, 0  # whether to leave senders waiting, and how many have been

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "452 Mailbox full"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.stalls:
            self.stalled += 1
            await asyncio.Event().wait()  # until the sender goes away
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def wait_for_message(self):
        return wait_until(lambda: self.messages, "a mail")[0]


@contextmanager
def run_smtp():
    mailbox = Mailbox(free_port())
    controller = Controller(
        mailbox, hostname=LOOPBACK, port=mailbox.port, server_hostname="localhost", ready_timeout=60
    )
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
