"""The private side of a table of counts. These mechanisms are all that methods may call."""

from dpsql.counts.measure import raw, table
from dpsql.privacy.sealed import Raw, Sealed, mechanism

Rows = Sealed[Raw]
Placed = Sealed[raw.RawPlaced]
Table = Sealed[table.RawTable]

place_rows = mechanism(raw.place_rows)
choose_table = mechanism(raw.choose_table)
people_by_rows = mechanism(raw.people_by_rows)
count_rows = mechanism(table.count_rows)
count_people = mechanism(table.count_people)
heavy_table = mechanism(table.heavy_table)
left_out = mechanism(table.left_out)
all_cells = mechanism(table.all_cells)
other_totals = mechanism(table.other_totals)
start_rows = mechanism(table.start_rows)
first_totals = mechanism(table.first_totals)
finish_rows = mechanism(table.finish_rows)
