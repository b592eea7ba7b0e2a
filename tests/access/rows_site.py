from tests.access import Row

ROWS = [Row("healthz", "public"), Row("readyz", "public"), Row("api:metrics", "user")]
