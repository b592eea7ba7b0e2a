from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client

from monitoring.accounts import throttling, users

PASSWORD = "a long enough password"
SIGNED_IN, LOCKED = 302, 429


@pytest.fixture(autouse=True)
def user(db, settings):
    settings.PROXIES = 1
    return users.save({"username": "analyst", "password": PASSWORD})


def attempt(password, forwarded="192.0.2.1", username="analyst"):
    entered = {"username": username, "password": password}
    return Client().post("/login/", entered, headers={"X-Forwarded-For": forwarded}).status_code


def test_five_wrong_passwords_lock_one_address_out_for_a_while():
    assert [attempt("wrong") for _ in range(5)] == [200] * 4 + [LOCKED]
    assert attempt(PASSWORD) == LOCKED
    assert attempt(PASSWORD, "192.0.2.9, 192.0.2.1") == LOCKED
    assert attempt(PASSWORD, "192.0.2.2") == SIGNED_IN
    assert attempt(PASSWORD) == LOCKED
    assert "wrong" not in AccessAttempt.objects.get().post_data

    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert attempt(PASSWORD) == SIGNED_IN


def test_many_addresses_share_a_limit_and_a_new_password_lifts_it(user, monkeypatch):
    monkeypatch.setattr(throttling, "FAILURES_FROM_ALL_ADDRESSES", 3)
    for number in range(3):
        attempt("wrong", f"192.0.2.{number}")
    assert attempt(PASSWORD, "192.0.2.50") == LOCKED

    users.save({"password": PASSWORD}, user)
    assert attempt(PASSWORD) == SIGNED_IN


def test_one_address_cannot_try_name_after_name(monkeypatch):
    monkeypatch.setattr(throttling, "NAMES_FROM_ONE_ADDRESS", 3)
    assert [attempt("wrong", username=name) for name in "aabc"] == [200] * 3 + [LOCKED]
    assert attempt(PASSWORD) == LOCKED
    assert attempt(PASSWORD, "192.0.2.2") == SIGNED_IN


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "", "127.0.0.1"),
        (1, "unknown", "127.0.0.1"),
        (1, "192.0.2.1:5555", "192.0.2.1"),
        (1, "[2001:db8::1]:5555", "2001:db8::1"),
        (1, "192.0.2.9,2001:db8::1", "2001:db8::1"),
        (2, "192.0.2.9, 192.0.2.1, 10.0.0.1", "192.0.2.1"),
        (2, "192.0.2.9", "127.0.0.1"),
    ],
)
def test_only_our_own_proxies_are_believed(rf, settings, proxies, forwarded, address):
    settings.PROXIES = proxies
    assert throttling.client_address(rf.get("/", headers={"X-Forwarded-For": forwarded})) == address
