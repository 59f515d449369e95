"""Runs DataFusion for the Go package beside it.

Each request is a line of JSON. Each reply is a line of JSON, and then as many bytes of an Arrow stream as it names.
"""

import functools
import json
import sys
from typing import TypedDict

import datafusion
import pyarrow as pa
import pyarrow.csv


class Column(TypedDict):
    name: str
    type: str
    indexed: bool


class Conversion(TypedDict):
    csv: str
    parquet: str
    columns: list[Column]
    key: list[str] | None
    rowsPerGroup: int


class Query(TypedDict):
    folder: str
    tables: list[str]
    sql: str
    args: list[str] | None
    describe: bool


def convert(request: Conversion) -> None:
    """Write a CSV file as Parquet, in the order of its key and then of its first column, which is the time."""
    schema = pa.schema((column["name"], pa.type_for_alias(column["type"])) for column in request["columns"])
    zoned = {f.name: pa.timestamp(f.type.unit, "UTC") if pa.types.is_timestamp(f.type) else f.type for f in schema}
    rows = pyarrow.csv.read_csv(
        request["csv"],
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=zoned,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t", "true"],
            false_values=["f", "false"],
        ),
    ).cast(schema)
    bloom_filter = datafusion.ParquetColumnOptions(bloom_filter_enabled=True, bloom_filter_ndv=request["rowsPerGroup"])
    options = datafusion.ParquetWriterOptions(
        compression="zstd(1)",
        max_row_group_size=request["rowsPerGroup"],
        column_specific_options={column["name"]: bloom_filter for column in request["columns"] if column["indexed"]},
    )
    one_thread = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(1))
    order = [(name, "ascending") for name in [*(request["key"] or []), schema.names[0]]]
    one_thread.from_arrow(rows.sort_by(order)).write_parquet_with_options(request["parquet"], options)


def json_member(objects: pa.Array, keys: pa.Array) -> pa.Array:
    pairs = zip(objects.to_pylist(), keys.to_pylist(), strict=True)
    return pa.array([None if text is None else json.loads(text)[key] for text, key in pairs], pa.string())


@functools.lru_cache(maxsize=16)
def session(folder: str, tables: tuple[str, ...]) -> datafusion.SessionContext:
    # GreptimeDB's text columns are plain strings, which have other kernels and coercions than views.
    config = datafusion.SessionConfig().set("datafusion.execution.parquet.schema_force_view_types", "false")
    context = datafusion.SessionContext(config)
    for name in tables:
        context.register_parquet(f'"{name}"', f"{folder}/{name.encode().hex()}/", skip_metadata=False)
    # The only two functions of GreptimeDB's own that the plugin calls. Together they undo a JSON string's escapes.
    text = pa.string()
    context.register_udf(datafusion.udf(lambda texts: texts, [text], text, "immutable", "parse_json"))
    context.register_udf(datafusion.udf(json_member, [text, text], text, "immutable", "json_get_string"))
    return context


def query(request: Query) -> pa.Buffer:
    """Give a statement's result as text, with each column's own type in its metadata."""
    values = {str(number): pa.scalar(value, pa.string()) for number, value in enumerate(request["args"] or [], 1)}
    frame = session(request["folder"], tuple(request["tables"])).sql(request["sql"], param_values=values)
    schema = pa.schema(pa.field(f.name, pa.string(), metadata={"type": str(f.type)}) for f in frame.schema())
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, schema) as stream:
        for batch in [] if request["describe"] else frame.collect():
            stream.write_batch(pa.record_batch([column.cast(pa.string()) for column in batch.columns], schema=schema))
    return sink.getvalue()


def main() -> None:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        result, failure = b"", ""
        try:
            if "csv" in request:
                convert(request)
            else:
                result = query(request)
        except Exception as error:  # noqa: BLE001 (DataFusion raises the bare class, and the caller is told.)
            failure = str(error)
        sys.stdout.buffer.write(json.dumps({"error": failure, "bytes": len(result)}).encode() + b"\n")
        sys.stdout.buffer.write(result)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
