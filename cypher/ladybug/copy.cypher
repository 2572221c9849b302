// Append an Arrow table to the node or relationship table that is put in place of TABLE.
COPY TABLE FROM $rows
