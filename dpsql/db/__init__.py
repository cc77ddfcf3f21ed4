"""DuckDB itself: opening, cursors, statements, Arrow and UDFs. And URLs of other servers."""
