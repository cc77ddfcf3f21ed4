"""The private side of a point release. These mechanisms are all that methods may call."""

from dpsql.points.measure import axes, grids, people, quadtree, raw, totals
from dpsql.privacy.sealed import Raw, Sealed, mechanism

Rows = Sealed[Raw]
Points = Sealed[raw.RawPoints]

read_points = mechanism(raw.read_points)
within = mechanism(raw.RawPoints.within)
people_by_rows = mechanism(people.people_by_rows)
capped = mechanism(people.capped)
total = mechanism(totals.total)
left_out = mechanism(totals.left_out)
axis_histogram = mechanism(axes.axis_histogram)
cell_counts = mechanism(grids.cell_counts)
level_counts = mechanism(grids.level_counts)
cut_reader = mechanism(quadtree.cut_reader)
