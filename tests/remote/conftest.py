import shutil
import socket

import pytest
import sqlalchemy as sa

from tests.remote.support import TABLES

_TYPES = {"int64": "bigint", "double": "float8", "string": "text"}


@pytest.fixture(scope="session")
def owner(postgres_url):
    """A driver's connection that may do anything in a database of the messy tables."""
    import psycopg
    from psycopg.sql import Identifier

    url = sa.make_url(postgres_url)
    login = {"host": url.query["host"], "user": url.username, "autocommit": True}
    with psycopg.connect(**login) as server:
        server.execute("CREATE DATABASE sources")
    with psycopg.connect(**login, dbname="sources") as connection:
        connection.execute("""
            CREATE ROLE reader LOGIN;
            ALTER ROLE reader SET default_transaction_read_only = on;
            REVOKE TEMP ON DATABASE sources FROM PUBLIC;
            ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader""")
        for name, table in TABLES.items():
            columns = (
                f"{Identifier(f.name).as_string()} {_TYPES[str(f.type)]}" for f in table.schema
            )
            connection.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            with connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
                for row in table.to_pylist():
                    copy.write_row(list(row.values()))
        yield connection


@pytest.fixture
def writer(owner):
    return f"postgresql://postgres:hunter2@/sources?host={owner.info.host}"


@pytest.fixture
def reader(writer):
    """A login with SELECT alone."""
    return writer.replace("//postgres:", "//reader:")


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql", reason="pyspark is missing: it is in the spark extra.")
    if shutil.which("java") is None:
        pytest.skip("Spark needs Java, which was not found.")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # starts sooner
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(_free_port()),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.ansi.enabled": "true",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.adaptive.enabled": "false",  # replanning takes longer than these queries
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    for name, table in TABLES.items():
        frame = session.createDataFrame(
            table.rename_columns([f"c{n}" for n in range(table.num_columns)])
        )
        frame.toDF(*table.column_names).repartition(2).createTempView(name)
    yield session
    session.stop()


@pytest.fixture
def spark_url(spark):
    """The same Spark through Spark Connect, whose sessions see global views only."""
    return f"sc://127.0.0.1:{spark.conf.get('spark.connect.grpc.binding.port')}"
