"""Writes the Parquet fixtures with DuckDB and with pyarrow, which is what pandas uses. Run it in this folder."""
import datetime as dt
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

times = [dt.datetime(2024, 7, 1, 17, 7, 9), None, dt.datetime(1969, 12, 31, 23, 59, 59)]
amounts = [Decimal("1234.50"), None, Decimal("-0.07")]
table = pa.table({
    "label": pa.array(["007", None, "Müller"]).dictionary_encode(),
    "id": pa.array([2**64 - 1, None, 7], pa.uint64()),
    "ms": pa.array(times, pa.timestamp("ms")),
    "us": pa.array(times, pa.timestamp("us")),
    "ns": pa.array(times, pa.timestamp("ns")),
    "utc": pa.array(times, pa.timestamp("us", "UTC")),
    "date": pa.array([t and t.date() for t in times]),
    "short": pa.array(amounts, pa.decimal128(9, 2)),
    "long": pa.array(amounts, pa.decimal128(18, 2)),
    "wide": pa.array(amounts, pa.decimal128(38, 10)),
    "clock": pa.array([t and t.time() for t in times]),
    "list": pa.array([[1], None, [2, 3]]),
    "nothing": pa.nulls(3),
})
plain = dict(store_schema=False, write_statistics=False)
pq.write_table(table, "pandas.parquet", **plain)
pq.write_table(table, "spark.parquet", flavor="spark", store_decimal_as_integer=True,
               compression="zstd", row_group_size=2, **plain)

duckdb.sql("""
    set timezone = 'UTC';
    create type kind as enum ('Müller');
    copy (
        select id::decimal(38, 9) as id, u::uuid as uuid, k::kind as kind,
            t::timestamp_s as s, t::timestamp_ms as ms, t as us, t::timestamp_ns as ns, t::timestamptz as utc, t::date as date,
            a::decimal(4, 1) as short, a::decimal(18, 3) as long, a::decimal(38, 10) as wide, a < 0 as flag
        from (values (17850, '123e4567-e89b-12d3-a456-426614174000', 'Müller', timestamp '2024-07-01 17:07:09', -12.5),
            (null, null, null, null, null)) as rows(id, u, k, t, a)
    ) to 'duckdb.parquet' (parquet_version v2)""")
