"""Files of pairs: delimited text, JSON Lines, Parquet and workbooks."""
