-- A bipartite file numbers each side from 1, so the same id stands for two nodes.
UPDATE {staged}
SET c0 = 'L' || c0, c1 = 'R' || c1
