import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagelake.errors import UsageError
from pagelake.intake.lists import read_list

A, B = "https://shop.example/a", "https://shop.example/b?x=1,2"


def read(data, notes=None):
    data = data.encode() if isinstance(data, str) else data
    return list(read_list(io.BytesIO(data), ([] if notes is None else notes).append))


@pytest.mark.parametrize(
    "data",
    [
        f"{A}\n{B}\n",
        f"\ufeff{A}\r\n\r\n  {B}  ",
        f"{A}\r{B}\r",
        f"# to do\n\n{A}  # cheap\n#{A}/old\n{B}\n\x1a",
        f"Pages to fetch\n\n{A}\n{B}",
        f"URL\n{A}\n{B}",
        f'Export, January\n,,\nurl,,\n{A},,\n"{B}",,\n,,\n',
        "shop.example/a\n//SHOP.example:443/b?x=1,2&utm_source=mail#top",
        f'- <{A}>\n2. "{B}"',
        f"{A}, {B}",
        f"{A};{B}",
        f"{A}\n{B}".encode("utf-16"),
        gzip.compress(f"{A}\n{B}".encode()),
    ],
)
def test_plain_lists_as_people_save_them(data):
    assert read(data) == [(A, None, None), (B, None, None)]


@pytest.mark.parametrize(
    "data",
    [
        f'name,url\nTea,{A}\n"Jam, red","{B}"\n',
        f"\ufeffname;URL \r\nTea;{A}\r\n;\r\nJam, red;{B}\r\n",
        f'sep=;\nOur products; January\n\n"Page URL";"name"\n{A};Tea\n{B};Jam, red',
        f"name\tProduct page\nTea\t{A}\nJam, red\t{B}",
        f',name, link\n,Tea, {A}\n,name, link\n,"Jam, red", "{B}"',
    ],
)
def test_tables_as_people_save_them(data):
    assert read(data) == [(A, {"name": "Tea"}, None), (B, {"name": "Jam, red"}, None)]


def test_hosts_are_spelled_one_way_and_addresses_get_http():
    assert [each.url for each in read("Bücher.de/ü\n127.0.0.1:8000/x\nlocalhost:8000")] == [
        "https://xn--bcher-kva.de/%C3%BC",
        "http://127.0.0.1:8000/x",
        "http://localhost:8000/",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"not a url", "not a valid URL"),
        (b"42", "not a valid URL"),
        (b"http://", "not a valid URL"),
        (b"/only/a/path", "not a valid URL"),
        (b"ftp://shop.example/a", "only http and https"),
        (b"https://me:hunter2@shop.example/", "password"),
        (b"https://shop.example/caf\xe9", "UTF-8"),
        (b"https://shop.example/a\tTea", "no header row"),
        (b"https://shop.example/" + b"a" * 200_000, "longer than"),
    ],
    ids=range(9),
)
def test_a_bad_line_names_its_cause_and_the_others_still_count(line, cause):
    first, bad, last = read(b"%s\n%s\n%s" % (A.encode(), line, B.encode()))
    assert (first.url, last.url) == (A, B)
    assert cause in bad.problem and "line 2" in bad.problem
    assert "hunter2" not in bad.url


def test_a_mistyped_first_url_is_no_title_and_a_title_is_reported():
    notes = []
    assert read(f"htp:/shop.example\n{A}")[0].problem
    read(f"My list\n{A}", notes)
    assert notes == ["line 1 of the list was taken for a title: My list"]


def test_a_table_with_no_header_and_json_are_named_for_what_they_are():
    notes = []
    read(f"{A}\n{B}", notes)
    read(f"{A},Tea\n{A}2,Jam", notes)
    assert len(notes) == 1 and "needs a header row" in notes[0]
    assert "no header row" in read(f"1,{A}")[0].problem
    assert "JSON is not read" in read(f'{{"url": "{A}"}}')[0].problem


def test_a_stray_quote_swallows_no_rows():
    rows = read(f'url,name\n{A}/1,"12 inch\n{A}/2,Tea\n{A}/3,"Jam"\n{A}/4,a,b\n,Nothing\n{A}/5,12" pan')
    assert [row.url for row in rows if not row.problem] == [f"{A}/2", f"{A}/3", f"{A}/5"]
    assert [row.problem.split()[1] for row in rows if row.problem] == ["quote", "cells", "url"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04...", "save it as CSV"),
        (f"page,photo\n{A},{B[:-2]}", "all hold URLs"),
        (f"url,a,a\n{A},1,2", "two columns"),
    ],
)
def test_what_is_ambiguous_is_refused(data, cause):
    with pytest.raises(UsageError, match=cause):
        read(data)


CELLS = st.text(st.sampled_from('ab é,;"\n|#'), min_size=1, max_size=8).map(lambda text: f"x{text}x")


@given(
    st.lists(CELLS, min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_whatever_a_csv_writer_writes_is_read_back(cells, separator, quoting):
    text, rows = io.StringIO(), [(cell, f"{A}/{number}") for number, cell in enumerate(cells)]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("note", "url"), *rows])
    assert read(text.getvalue()) == [(url, {"note": cell}, None) for cell, url in rows]
