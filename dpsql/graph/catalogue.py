"""Ids for a bipartite graph that has a public list on one side and fresh ids on the other."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dpsql.db.arrow import arrow_array, numpy_array


class Catalogue(NamedTuple):
    """Node i of the graph is ids[i], and the other side's nodes are numbered from len(ids) on."""

    end: str  # The list names "src" or "dst".
    ids: pa.ChunkedArray

    def with_fresh_ids(self, count: int) -> pa.ChunkedArray:
        """Return the listed ids, and then `count` of the same type that are not in the list."""
        fresh = self._fresh_numbers if self.ids.type == pa.int64() else self._fresh_names
        return pa.chunked_array([*self.ids.chunks, fresh(count)], self.ids.type)

    def _fresh_numbers(self, count: int) -> pa.Array:
        """Count down from -1, since real ids are seldom negative, and skip any that is listed."""
        listed = numpy_array(self.ids)
        candidates = -1 - np.arange(count + np.count_nonzero(listed < 0))
        return arrow_array(candidates[~np.isin(candidates, listed)][:count])

    def _fresh_names(self, count: int) -> pa.Array:
        import pyarrow.compute as pc  # This is slow to import, and few releases need it.

        prefix = "dst_" if self.end == "src" else "src_"
        while pc.any(pc.starts_with(self.ids, prefix)).as_py():
            prefix += "_"
        numbers = arrow_array(np.arange(count)).cast(self.ids.type)
        return pc.utf8_replace_slice(numbers, 0, 0, prefix)
