-- A pair's turn in a random order. It depends on the key and the pair's own ids alone. The outer
-- hash mixes the inner one, which is nearly linear in its last argument.
hash(hash({key}, src, dst))
