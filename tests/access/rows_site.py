from tests.access import Row

ROWS = [Row("healthz", "public")]
