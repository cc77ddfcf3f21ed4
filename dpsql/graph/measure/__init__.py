"""The private side of a graph release. These mechanisms are all that methods may call."""

from dpsql.graph.measure import nodes, one_side, projection, raw, series, smooth, types, whole_nodes
from dpsql.privacy.sealed import Raw, Sealed, mechanism

Rows = Sealed[Raw]
Graph = Sealed[raw.RawGraph]
Ordered = Sealed[projection.OrderedGraph]
People = Sealed[one_side.RawPeople]

read_graph = mechanism(raw.read_graph)
on_budget = mechanism(raw.on_budget)
read_in_turn = mechanism(projection.read_in_turn)
monotone_statistics = mechanism(whole_nodes.monotone_statistics)
capped_curve = mechanism(whole_nodes.capped_curve)
capped_series = mechanism(whole_nodes.capped_series)
capped_clustering = mechanism(whole_nodes.capped_clustering)
nodes_by_group = mechanism(whole_nodes.nodes_by_group)
edges_between_groups = mechanism(whole_nodes.edges_between_groups)
edges_by_groups = mechanism(whole_nodes.edges_by_groups)
edge_count = mechanism(types.edge_count)
joint_degree_series = mechanism(series.joint_degree_series)
degree_hooks = mechanism(smooth.degree_hooks)
smooth_series = mechanism(smooth.smooth_series)
triangle_profile = mechanism(smooth.triangle_profile)
triangle_total = mechanism(smooth.triangle_total)
clustering_sum = mechanism(smooth.clustering_sum)
node_degrees = mechanism(nodes.node_degrees)
node_pairs = mechanism(nodes.node_pairs)
edges_within = mechanism(nodes.edges_within)
open_pass = mechanism(nodes.open_pass)
degrees_before = mechanism(nodes.degrees_before)
unused_hub_cells = mechanism(nodes.unused_hub_cells)
earlier_edges = mechanism(nodes.earlier_edges)
series_by_band = mechanism(smooth.series_by_band)
group_pairs = mechanism(types.group_pairs)
group_flows = mechanism(types.group_flows)
group_weights = mechanism(types.group_weights)
mutual_pairs = mechanism(types.mutual_pairs)
end_hooks = mechanism(types.end_hooks)
weight_octaves = mechanism(types.weight_octaves)
weight_grains = mechanism(types.weight_grains)
weight_table = mechanism(types.weight_table)
read_people = mechanism(one_side.read_people)
kept_graph = mechanism(one_side.kept_graph)
people_by_degree = mechanism(one_side.people_by_degree)
top_items = mechanism(one_side.top_items)
capped_items = mechanism(one_side.capped_items)
chosen_items = mechanism(one_side.chosen_items)
degree_bands = mechanism(one_side.degree_bands)
