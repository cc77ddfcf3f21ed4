"""The mechanisms of a table of counts. Methods can reach the rows only through these.

A release is ε-differentially private for one protected unit: a row, one event of a row's count,
or all rows of one person. Neighbouring inputs differ by one unit. The steps come in this order.

1. `placed_rows` gives each row one cell of a public table, or none. It releases nothing.
2. With `--person`, `people_by_rows` releases a histogram of people by their number of rows, once or
   twice. The contribution bounds are post-processing of that histogram and of the options.
3. `count_rows` or `count_in_tiers` builds an exact table. A unit has a load on its cells and a load
   on its count of rows left out, and the two add up to 1 at most (see `RawTable`).
4. With `--count people`, the totals by each key, by larger zones and in all are separate tables,
   built as in step 3 after `group_by_person`, and each is released by `noisy_marginal`.
5. `left_out` releases the main table's count of rows left out, at the epsilon R that now remains.
6. `noisy_marginal` releases the main table's cells and marginals, which include those by larger
   zones, at epsilons that add up to R.

Steps 2 and 4 cost ε − R by sequential composition, which the accountant enforces. Step 5 costs a
unit R times its load outside the cells, and step 6 costs it R times its load on the cells, so the
two together cost R at most. Everything else in the release is post-processing.

Sums, means and quantiles come between steps 1 and 3, by the mechanisms of `values.py`. Each costs
its own epsilon, by sequential composition. If their tables give the counts too, steps 3 to 6 are
left out, and `units_outside` comes first: no later step reads a unit that it counts. Any larger
zones are then counted before it, by steps 3 and 6, at epsilons that compose sequentially.

With unlisted keys, a mechanism of `keys.py` comes before step 1 and spends δ. The keys that it
finds are public from then on, and the release is (ε, δ)-DP by sequential composition.
"""

from dpsql.counts.measure import keys, raw, table, values
from dpsql.privacy.sealed import Raw, Sealed, mechanism

Rows = Sealed[Raw]
Placed = Sealed[raw.RawPlaced]
Table = Sealed[table.RawTable]
Columns = Sealed[values.RawColumns]
Values = Sealed[values.RawValues]

UNIT, LARGEST = values.UNIT, values.LARGEST

hold_rows = mechanism(keys.hold_rows)
keys_of_rows = mechanism(keys.keys_of_rows)
keys_of_people = mechanism(keys.keys_of_people)
place_people = mechanism(raw.place_people)
group_by_person = mechanism(raw.group_by_person)
people_by_rows = mechanism(raw.people_by_rows)
count_rows = mechanism(table.count_rows)
count_in_tiers = mechanism(table.count_in_tiers)
left_out = mechanism(table.left_out)
noisy_marginal = mechanism(table.noisy_marginal)
columns_of_rows = mechanism(values.columns_of_rows)
columns_of_people = mechanism(values.columns_of_people)
units_outside = mechanism(values.units_outside)
weigh_rows = mechanism(values.weigh_rows)
weigh_totals = mechanism(values.weigh_totals)
value_histogram = mechanism(values.value_histogram)
whole_numbers = mechanism(values.whole_numbers)
slot_table = mechanism(values.slot_table)
