"""CSV, TSV and Excel workbooks."""
