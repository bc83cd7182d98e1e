import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurosim.core.errors import InputError
from neurosim.core.user_tables import MISSING, UserTable


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "table.csv"

    def table(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return UserTable(path, ["name", "rt"])

    return table


def times(table):
    return table.numbers(table.read({"rt": table.heading("rt")}).rt, MISSING)


@given(
    st.lists(st.floats(-1e5, 1e5), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([[], [["A study, in 2 parts"], []]]),
)
def test_a_table_reads_back_however_it_is_saved(table, values, separator, mark, code, end, title):
    rows = [["Zoë; 1,5", f"{value:.2f}".replace(".", mark)] for value in values]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=end)
    writer.writerows([*title, ["Name", "RT [ms]"], *rows])
    saved = table(text.getvalue(), code)
    assert set(saved.read({"who": saved.heading("name")}).who) == {"Zoë; 1,5"}
    assert times(saved).to_dict() == {
        line: pytest.approx(value, abs=0.0051) for line, value in enumerate(values, len(title) + 2)
    }


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1,234 2,5", [1.234, 2.5]),
        ("1,234 0,500", [1.234, 0.5]),
        ("1.234,5 1,234.5 −2", [1234.5, 1234.5, -2]),
        ("NA . 1e3", [np.nan, np.nan, 1000]),
    ],
)
def test_numbers(table, cells, values):
    text = "name;rt\n" + "".join(f"a;{cell}\n" for cell in cells.split())
    np.testing.assert_array_equal(times(table(text)), values)


def test_lines_are_counted_past_long_cells_and_repeated_headers(table):
    text = 'name,rt\n"a\nb",1\n\n\ufeffname,rt\nc,2\n'
    assert times(table(text)).to_dict() == {2: 1, 6: 2}


def test_repeats_can_be_dropped_while_reading(table):
    rows = table("name,rt\na,1\na,2\nb,3\na,4\n").read({"name": "name"}, repeats=False)
    assert rows.name.to_dict() == {2: "a", 4: "b", 5: "a"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name;rt\na;950\na;1.234\n", "line 3: rt is '1.234'; it may be thousands"),
        ('name,rt\na,950.5\na,"1,234"\n', "line 3: .* thousands"),
        ("name,rt\na,950,5\n", "line 2 has 3 cells"),
        ("name,rt,\na,950,5\n", "line 2 has 3 cells"),
        ('name,rt\n"a,1\nb,2\n', "line 2: .* quotation mark"),
        ("name,rt\na,inf\n", "line 2: rt is 'inf'"),
        ("name,rts\na,1\n", "did you mean 'rts'"),
        ("rt,RT,rt\n1,2,3\n", "only one"),
        ("PK\3\4" + "\0\1\2\3" * 50, "workbook"),
    ],
)
def test_faults_are_named(table, text, cause):
    with pytest.raises(InputError, match=cause):
        times(table(text))


def test_only_quoted_row_names_may_lack_a_heading(table):
    assert list(times(table('"rt"\t"name"\n"1"\t412\t"a"\n"2"\t500\t"b"\n'))) == [412, 500]
    assert list(times(table('"rt"\t"name"\n"412"\t"a"\t\n'))) == [412]
    with pytest.raises(InputError, match="without row names"):
        times(table("rt\tname\n1\t412\ta\n"))
