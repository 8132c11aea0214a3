"""Parquet, a batch of rows at a time."""

import io
import os
from collections.abc import Iterator
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.readers.sources import Source

MAGIC = "PAR1"


def parquet_objects(source: Source) -> Iterator[tuple[str, dict[str, Any]]]:
    import pyarrow
    from pyarrow import parquet

    # The index of a Parquet file is at its end, so one that is compressed as a whole has to be unpacked first.
    is_plain = os.path.isfile(source.path) and source.path.suffix.lower() == source.suffix
    number = 0
    try:
        with parquet.ParquetFile(source.path if is_plain else io.BytesIO(source.read())) as file:
            # pandas stores a shuffled or filtered frame's row positions, which are no part of the data.
            kept = [
                field.name
                for field in file.schema_arrow
                if not (field.name.startswith("__index_level_") and pyarrow.types.is_integer(field.type))
            ]
            for batch in file.iter_batches(batch_size=5000, columns=kept):
                # As a double, the float32 0.1 would read 0.10000000149011612.
                arrays = [array.cast("string") if array.type == "float32" else array for array in batch.columns]
                for record in pyarrow.record_batch(arrays, batch.schema.names).to_pylist(maps_as_pydicts="lossy"):
                    number += 1
                    yield f"{source.name}, row {number}", record
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise KbelError(f"{source.name}: this is not a readable Parquet file ({error}). Write it again.") from None
