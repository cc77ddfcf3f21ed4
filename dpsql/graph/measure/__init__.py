"""The private side of a graph release. These mechanisms are all that methods may call."""

from dpsql.graph.measure import nodes, raw, series, sizes, smooth
from dpsql.privacy.sealed import Raw, Sealed, mechanism
from dpsql.sources import keys

Rows = Sealed[Raw]
Graph = Sealed[raw.RawGraph]
Keys = keys.Keys

read_graph = mechanism(raw.read_graph)
on_budget = mechanism(raw.on_budget)
edge_count = mechanism(sizes.edge_count)
largest_degree = mechanism(sizes.largest_degree)
joint_degree_series = mechanism(series.joint_degree_series)
degree_hooks = mechanism(smooth.degree_hooks)
smooth_series = mechanism(smooth.smooth_series)
triangle_profile = mechanism(smooth.triangle_profile)
node_degrees = mechanism(nodes.node_degrees)
edges_within = mechanism(nodes.edges_within)
earlier_edges = mechanism(nodes.earlier_edges)
