import re

from monitoring.models import Token

PASSWORD = "a long first password"


def test_a_token_is_shown_once_and_can_be_revoked(read, admin):
    response = read.client.post("/account/", {"form": "token", "name": "ci", "days": 30})
    secret = re.search(r"<code>(cg_[\w-]{40,})</code>", response.text)[1]
    token = Token.valid(secret)
    assert (token.user, token.can_write) == (admin, False)
    assert "no-store" in response["Cache-Control"]
    assert secret not in read.source("/account/")

    read.client.post(f"/account/tokens/{token.pk}/revoke/")
    assert Token.valid(secret) is None


def test_a_new_password_needs_the_old_one(client, admin):
    admin.set_password(PASSWORD)
    admin.save()
    client.post("/login/", {"username": "admin", "password": PASSWORD})
    new = {"form": "password", "new_password1": "quite another one", "new_password2": "quite another one"}

    assert "entered incorrectly" in client.post("/account/", new | {"old_password": "wrong"}).text
    assert (
        "Your password is changed"
        in client.post("/account/", new | {"old_password": PASSWORD}, follow=True).text
    )
    admin.refresh_from_db()
    assert admin.check_password("quite another one")


def test_the_address_is_saved(admin_client, admin):
    admin_client.post("/account/", {"form": "mail", "email": "ops@example.test"})
    admin.refresh_from_db()
    assert admin.email == "ops@example.test"
