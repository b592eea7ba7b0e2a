from tests.access import Row

ROWS = [
    Row("digest", "user"),
    Row("digest", "user", method="post", data={"email": "me@example.test"}),
    Row("api:digest", "user"),
]
