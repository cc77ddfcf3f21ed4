CREATE TABLE {schema}.edges (src {id_type}, dst {id_type});
COMMENT ON TABLE {schema}.edges IS
    'A synthetic graph, without loops or repeats. No edge stands for a real relationship.';
COMMENT ON COLUMN {schema}.edges.src IS 'One end: an id in nodes.';
COMMENT ON COLUMN {schema}.edges.dst IS 'The other end. Each pair appears once.';

CREATE TABLE {schema}.nodes (id {id_type}, degree BIGINT);
COMMENT ON TABLE {schema}.nodes IS 'The nodes of the synthetic graph.';
COMMENT ON COLUMN {schema}.nodes.id IS 'A fresh id, which does not join to real ones.';
COMMENT ON COLUMN {schema}.nodes.degree IS 'The node''s number of synthetic edges.';

CREATE TABLE {schema}.degree_counts (degree BIGINT, nodes BIGINT);
COMMENT ON TABLE {schema}.degree_counts IS 'The degree distribution of the synthetic graph.';
COMMENT ON COLUMN {schema}.degree_counts.degree IS 'A number of edges at a node.';
COMMENT ON COLUMN {schema}.degree_counts.nodes IS 'How many nodes have that degree.';

CREATE TABLE {schema}.joint_degrees (degree_a BIGINT, degree_b BIGINT, edges BIGINT);
COMMENT ON TABLE {schema}.joint_degrees IS 'The dK-2 series of the synthetic graph.';
COMMENT ON COLUMN {schema}.joint_degrees.degree_a IS 'The lower degree of an edge''s two ends.';
COMMENT ON COLUMN {schema}.joint_degrees.degree_b IS 'The higher degree.';
COMMENT ON COLUMN {schema}.joint_degrees.edges IS 'How many edges join those two degrees.';

CREATE TABLE {schema}.statistics (statistic VARCHAR, value DOUBLE, low DOUBLE, high DOUBLE);
COMMENT ON TABLE {schema}.statistics IS
    'Figures of the synthetic graph, with 95% confidence intervals for those of the real one.';
COMMENT ON COLUMN {schema}.statistics.statistic IS
    'The figure. nodes counts those with an edge, and edges the rows of that table. Triangles, transitivity, clustering and assortativity ignore direction.';
COMMENT ON COLUMN {schema}.statistics.value IS 'Its value in the synthetic graph.';
COMMENT ON COLUMN {schema}.statistics.low IS
    'The lower end of the interval. NULL if the measurements give none, and the value may then be far off.';
COMMENT ON COLUMN {schema}.statistics.high IS
    'The upper end, or NULL. With nodes hidden, it does not allow for a few nodes with very many edges.';
