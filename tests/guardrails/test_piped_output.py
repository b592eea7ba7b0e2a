import json
import os
import subprocess

from tests import builders as b


def test_a_reader_that_leaves_early_causes_no_traceback(product):
    dump = product.folder / "dump.json"
    dump.write_text(json.dumps(b.as_list(b.node("a"), b.pod("web", node="a"))))
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as output:
        done = subprocess.run(
            [*product.command, "scan", dump], env=product.env, stdout=output, stderr=subprocess.PIPE
        )

    assert (done.returncode, done.stderr) == (141, b"")
