import csv
import gzip
import io
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitoring import tabular
from monitoring.errors import InputError

CLEAN = "name,unit_price\na,0.5\nb,1234\n"


def read(content, column="unit_price", convert=tabular.Rows.numbers):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    blocks = tabular.read_rows(stream, ("name", column), name="prices.csv")
    return [pair for rows in blocks for pair in zip(rows.text("name"), convert(rows, column), strict=True)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN.encode(), mtime=0),
        b'name,unit_price\na,$0.50\nb,"$1,234.00"\n',
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").strip(),
        CLEAN.replace(",", "\t"),
        "Prices, March\n\nUnit Price ;NAME;note\n0,5; a ;\n;;\n  \n1.234;b;x\n",
        "sep=;\nname;unit_price\na;0,5\nb;1\u00a0234\n",
        '"name", "unit_price",\n"a", "5e-1",\n"b", "1,234.0",\n,,\n',
        "name,unit_price\na,0.5\n,\nb,1234\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    assert read(content) == [("a", 0.5), ("b", 1234)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "prices.csv: the file is empty"),
        ("name,cost\na,1\n", "the header lacks unit_price"),
        ("name,unit_price\n\n", "no rows"),
        ("name,unit_price,Unit price\na,1,2\n", "unit_price appears twice"),
        ("name,unit_price\na,1\nb,1,5\n", "line 3: 3 cells, but the header has 2"),
        ("name,unit_price\na,1,5\nb\n", "line 2: 3 cells"),
        ("name,unit_price\na,1\n\nb,12 kg\n", "line 4: unit_price '12 kg' is not a plain number"),
        ("name,unit_price\na,inf\n", "not a plain number"),
        ("name;unit_price\na;1.234\n", "decimal mark or a thousands mark"),
        ("name;unit_price\na;0,5\nb;0.5\n", "line 3: .* does not use the decimal mark"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("b,", "b\0,"), "line 3 holds a NUL"),
        (b"PK\x03\x04", "a workbook"),
        (CLEAN + "```\n", "line 4: only '```', but the header has 2 cells"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "ended before"),
        pytest.param("x" * 2**17, "a line is longer", id="long line"),
    ],
)
def test_bad_input_names_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_cell_without_a_value_is_unknown():
    assert [math.isnan(value) for _, value in read("name,unit_price\na,\nb,N/A\nc,0\n")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    "cell",
    [
        "1801404000",
        "1801404000000",
        "2027-01-31T14:00:00Z",
        "2027-01-31 15:00:00 +01:00",
        "2027/1/31 2:00 PM",
        "31.01.2027 14:00",
        "2027-01-31 14:00:00 UTC",
    ],
)
def test_spellings_of_one_time(cell):
    assert read(f"name,at\na,{cell}\n", "at", tabular.Rows.times) == [("a", 1801404000)]


@pytest.mark.parametrize(
    ("cell", "message"), [("01/02/2027", "day or the month"), ("46418.5", "between 1990"), ("", "not a time")]
)
def test_an_unclear_time_is_refused(cell, message):
    with pytest.raises(InputError, match=message):
        read(f"name,at\na,{cell}\n", "at", tabular.Rows.times)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(st.text('ab,;"\n', max_size=6).map("x{}x".format), st.integers(0, 2**50)), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_whatever_the_csv_module_writes_reads_back_across_blocks(rows, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([("name", "unit_price"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tabular, "_BLOCK_CHARACTERS", 16)
        assert read(written.getvalue()) == rows
