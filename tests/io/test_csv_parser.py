import csv
import io
import random

import pytest

from idiomine.io.csv_parser import parse_csv_rows


def parse_tsv(text, column_count=2):
    return [cells for _, cells in parse_csv_rows(io.StringIO(text), "a.tsv", "\t", 1, column_count)]


@pytest.mark.parametrize("column_count", [2, 3])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_parse_csv_rows_quoted_tsv_round_trips(column_count, quoting):
    rng, fragments = random.Random(0), ["a", "b c", '"', "\n", "\n\tIndented", ","]
    rows = [["".join(rng.choices(fragments, k=rng.randrange(5))) for _ in range(column_count)] for _ in range(1500)]
    rows = [[str(index), *row[1:]] for index, row in enumerate(rows)]
    csv.writer(file := io.StringIO(), delimiter="\t", quoting=quoting, lineterminator="\n").writerows(rows)
    assert parse_tsv(file.getvalue(), column_count) == rows


@pytest.mark.parametrize("seed", range(20))
def test_parse_csv_rows_unquoted_tsv_round_trips(seed):
    rng, texts = random.Random(seed), ['"No," she said.', '"Never again', 'screen is 15"', "plain", 'a "b" c']
    rows = [[str(index), rng.choice(texts), rng.choice(texts)] for index in range(rng.randrange(1, 30))]
    assert parse_tsv("".join("\t".join(row) + "\n" for row in rows), 3) == rows


def test_parse_csv_rows_literal_quotation_marks_after_sample_are_kept():
    assert parse_tsv("1\tplain\n" * 2000 + '2\t"No," she said.\n')[-1] == ["2", '"No," she said.']


def test_parse_csv_rows_quotation_marks_around_rows_are_literal_and_reported(caplog):
    rows = parse_tsv('1\t"Never again\n2\tplain\n3\tscreen is 15"\n4\t"Yes."\n5\t"a\nb"\n')
    assert [text for _, text in rows] == ['"Never again', "plain", 'screen is 15"', '"Yes."', "a\nb"]
    assert "a.tsv, lines 1 to 3" in caplog.text
