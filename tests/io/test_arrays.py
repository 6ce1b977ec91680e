import numpy as np
import polars as pl
import psutil
from hypothesis import given
from hypothesis.extra import numpy as numpy_strategies

from idiomine.io.arrays import open_array, read_ipc, read_parquet, save_arrays, scan_parquet

ARRAYS = numpy_strategies.arrays(
    numpy_strategies.integer_dtypes(endianness="=") | numpy_strategies.floating_dtypes(endianness="="),
    numpy_strategies.array_shapes(min_side=0, max_side=4),
)


@given(array=ARRAYS)
def test_open_array_equals_numpy_load_in_both_memory_orders(tmp_path_factory, array):
    directory = tmp_path_factory.mktemp("arrays")
    save_arrays(directory, rows=array, columns=array.T)
    for name in ("rows", "columns"):
        np.testing.assert_array_equal(open_array(directory, name), np.load(directory / f"{name}.npy"), strict=True)


def test_open_array_holds_no_descriptor_and_never_changes_the_file(tmp_path):
    save_arrays(tmp_path, values=np.arange(5))
    descriptor_count = psutil.Process().num_fds()
    arrays = [open_array(tmp_path, "values") for _ in range(200)]
    assert psutil.Process().num_fds() < descriptor_count + 20
    arrays[0][:] = -1
    assert open_array(tmp_path, "values").tolist() == [0, 1, 2, 3, 4]


def test_table_paths_are_not_glob_patterns(tmp_path):
    directory = tmp_path / "Thesis [2024] *" / "year=2024"
    directory.mkdir(parents=True)
    table = pl.DataFrame({"count": [1, 2]})
    table.write_parquet(directory / "table.parquet")
    table.write_ipc(directory / "table.arrow")
    assert read_parquet(directory / "table.parquet").equals(table)
    assert scan_parquet(directory / "table.parquet").collect().equals(table)
    assert read_ipc(directory / "table.arrow").equals(table)
