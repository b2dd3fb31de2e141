"""Reading, filling and exporting files. `registry` lists the formats and their modules."""
