"""Kinds of SQL type, by DuckDB's names for them."""


def is_integer(sql_type: str) -> bool:
    return sql_type.endswith(("INT", "INTEGER"))


def is_fractional(sql_type: str) -> bool:
    is_decimal = sql_type.startswith("DECIMAL") and sql_type.endswith(")")
    return is_decimal or sql_type in ("FLOAT", "DOUBLE")


def is_numeric(sql_type: str) -> bool:
    return is_integer(sql_type) or is_fractional(sql_type)
