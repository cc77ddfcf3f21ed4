-- A cursor inherits its database's settings. These are the ones that could change a result.
SET SESSION default_order = 'asc';
SET SESSION default_null_order = 'nulls_last';
SET SESSION default_collation = '';
SET SESSION preserve_insertion_order = true;
SET SESSION integer_division = false;
SET SESSION ieee_floating_point_ops = true;
SET SESSION old_implicit_casting = false;
SET SESSION arrow_large_buffer_size = false;
SET SESSION arrow_lossless_conversion = false;
SET SESSION arrow_output_list_view = false;
SET SESSION produce_arrow_string_view = false;
-- Its figures come from exact row counts.
SET SESSION enable_progress_bar = false;
