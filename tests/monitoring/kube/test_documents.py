import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from monitoring.errors import InputError
from monitoring.kube.documents import read_document, read_documents, reads_as_text

TEXT = st.text(max_size=8).filter(lambda text: text != "<<" and "\0" not in text)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT | st.sampled_from(["yes", "1e3", "010", "null", 0.5]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=10,
)
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
DEEP_ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(VALUES)
def test_what_is_written_reads_back(value):
    document = {"value": value}
    assert read_document(yaml.safe_dump(document), "plan") == document
    assert read_document(json.dumps(document), "plan") == document


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["name: café\r\n", '{\r\n\t"name": "café"}'])
def test_files_as_windows_saves_them(text, encoding):
    assert read_documents(text.encode(encoding), "plan") == [{"name": "café"}]


def test_merges_work_and_keys_and_times_stay_text():
    text = "---\n# nothing\n---\nbase: &b {a: 1, b: 2}\nmore: {<<: *b, b: 3, on: 2027-01-01}\n"
    assert read_document(text, "plan")["more"] == {"a": 1, "b": 3, "on": "2027-01-01"}


def test_a_time_of_day_stays_text_but_is_quoted_for_other_readers():
    assert (read_document("at: 9:30", "plan"), reads_as_text("9:30")) == ({"at": "9:30"}, False)


def test_tags_build_no_objects():
    assert read_document("a: !!python/object/apply:os.getcwd []", "plan") == {"a": []}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\nb: [\n", "not valid YAML at line 3"),
        ('{"a": 1,\n', "not valid JSON.*line 2"),
        ("a:\n\tb: 1\n", "line 2: it is indented with a tab"),
        ("a:\n  - b: 1\n\xa0\xa0- b:\xa02\nc: 1", "non-breaking space"),
        ("a:\n\xa0\xa0b: 1\n", "line 2: there is a non-breaking space"),
        ("a: 1\na: 2\n", "line 2 repeats the key 'a'"),
        ("a:\n  b: 1\n  b: 2\n", "line 3 repeats the key 'b'"),
        ('{"a": {"b": 1, "b": 2}}', "repeats the key 'b'"),
        ("# nothing\n", "it is empty"),
        ('// mine\n{\n  "a": 1}', "JSON has none"),
        ("a: {{ .Values.a }}", "is it a template"),
        ("a: &a [*a]", "alias that is not defined"),
        ("a: \x00", "control characters"),
        (BOMB, "aliases expand"),
        (DEEP_ALIASES, "nested more than 100"),
        ("a: " + "[" * 150 + "]" * 150, "nested more than 100"),
        ('{"a":' * 150 + "1" + "}" * 150, "nested more than 100"),
        ('{"a":' * 10_000, "nested more than 100"),
        ("a" * 70_000, "larger than the limit"),
        ("a: 1\n---\na: 2", "expected one"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_names_its_source_and_cause(text, cause):
    with pytest.raises(InputError, match=f"^plan: .*{cause}"):
        read_document(text, "plan", max_bytes=2**16)
