"""The routes into and out of PostgreSQL and MySQL, on the servers that the tests use."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench import data, peers
from bench.race import File, race, race_heading
from bench.values import holds_same_values
from tests.cli.servers import PASSWORD, PROGRAMS, Mysql, Postgres

ROUNDS = 3


def psql(server: Postgres, *statements: str) -> str:
    options = [f"--command={statement}" for statement in statements]
    return shlex.join([f"{PROGRAMS}/bin/psql", "-Xq", "-vON_ERROR_STOP=1", server.url, *options])


def mysql_client(server: Mysql, script: str) -> str:
    login = f"--no-defaults -h 127.0.0.1 -P {server.port} -u {server.user} {server.name}".split()
    command = [f"{PROGRAMS}/bin/mysql", *login, "--local-infile", "--quick", "-e", script]
    return f"MYSQL_PWD={PASSWORD} {shlex.join(command)}"


def shell(line: str) -> list[str]:
    return ["bash", "-ec", line]


def together(*lines: str) -> str:
    return " & ".join(lines) + " & wait"


def export(server: Postgres | Mysql, table: str, path: Path) -> list[str]:
    """MySQL's client writes tabs, which the check reads as well."""
    if server.scheme == "postgres":
        return shell(psql(server, f"\\copy {table} TO {path} CSV HEADER"))
    return shell(f"{mysql_client(server, f'TABLE {table}')} > {path}")


def duckdb(server: Postgres | Mysql, statement: str) -> list[str]:
    attach = f"ATTACH '{server.url}' AS db (TYPE {server.scheme})"
    return peers.extended_duckdb(f"{server.scheme}_scanner", f"{attach}; {statement}")


def definition(server: Postgres | Mysql, source: Path) -> str:
    command = [str(peers.WHERRY), "schema", str(source), "--as", server.scheme]
    columns = subprocess.check_output(command, text=True).partition("(")[2]
    return f"CREATE TABLE t ({columns}"


@dataclass
class Table:
    server: Postgres | Mysql
    original: Path
    out: Path

    def size(self) -> int:
        if self.server.scheme == "postgres":
            return int(self.server.value("SELECT pg_relation_size('t')"))
        query = "SELECT file_size FROM information_schema.innodb_tablespaces WHERE name LIKE '%/t'"
        return int(self.server.value(query))

    def is_right(self) -> bool:
        subprocess.run(export(self.server, "t", self.out / "check.csv"), check=True)
        return holds_same_values(self.out / "check.csv", self.original)

    def clear(self) -> None:
        self.server.run("DROP TABLE t")


def race_loads(server: Postgres | Mysql, scale: float, clients: peers.Commands, out: Path) -> None:
    csv = data.csv("lineitem", scale)
    for name, source in (("from CSV", csv), ("from Parquet", data.parquet("lineitem", scale))):
        commands = {
            "wherry": peers.wherry(source, server.at("t")),
            "DuckDB": duckdb(server, f"CREATE TABLE db.t AS FROM '{source}'"),
        }
        commands |= clients if source == csv else {}
        race(name, commands, Table(server, csv, out), ROUNDS)


def race_exports(server: Postgres | Mysql, scale: float, out: Path) -> None:
    for name, path in (("to CSV", out / "t.csv"), ("to Parquet", out / "t.parquet")):
        commands = {
            "wherry": peers.wherry(server.at("source"), path),
            "DuckDB": duckdb(server, f"COPY db.source TO '{path}'"),
        }
        if path.suffix == ".csv":
            commands["its client"] = export(server, "source", path)
        else:
            read = (
                f"connectorx.read_sql('{server.url}', 'SELECT * FROM source', return_type='arrow')"
            )
            write = f"pyarrow.parquet.write_table({read}, '{path}')"
            commands["ConnectorX"] = peers.python(f"import connectorx, pyarrow.parquet; {write}")
        race(name, commands, File(path, data.csv("lineitem", scale)), ROUNDS)


def postgres(out: Path) -> None:
    race_heading("PostgreSQL")
    os.environ["PGSSLMODE"] = "disable"  # Not all of the tools would use TLS.
    scale = 0.2
    csv = data.csv("lineitem", scale)
    with Postgres.started() as first:
        server = first.fresh()
        subprocess.run(peers.wherry(csv, server.at("source")), check=True)
        halves = [out / "even.bin", out / "odd.bin"]
        for rest, half in enumerate(halves):
            rows = f"(SELECT * FROM source WHERE l_partkey % 2 = {rest})"
            subprocess.run(shell(psql(server, f"\\copy {rows} TO {half} BINARY")), check=True)
        create = definition(server, csv)
        copies = [psql(server, f"\\copy t FROM {half} BINARY") for half in halves]
        clients = {
            "its client": shell(psql(server, create, f"\\copy t FROM {csv} CSV HEADER")),
            "floor": shell(f"{psql(server, create)}; {together(*copies)}"),
        }
        race_loads(server, scale, clients, out)
        race_exports(server, scale, out)
        reader = psql(server, "COPY source TO STDOUT BINARY")
        commands = {
            "wherry": peers.wherry(server.at("source"), server.at("t")),
            "DuckDB": duckdb(server, "CREATE TABLE db.t AS FROM db.source"),
            "its client": shell(f"{reader} | {psql(server, create, 'COPY t FROM STDIN BINARY')}"),
        }
        race("to PostgreSQL", commands, Table(server, csv, out), ROUNDS)


def mysql(out: Path) -> None:
    race_heading("MySQL")
    scale = 0.05
    csv = data.csv("lineitem", scale)
    with Mysql.started() as first:
        server = first.fresh()
        subprocess.run(peers.wherry(csv, server.at("source")), check=True)
        load = f"LOAD DATA LOCAL INFILE '{csv}' INTO TABLE t "
        load += "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' IGNORE 1 LINES"
        client = shell(mysql_client(server, definition(server, csv) + load))
        race_loads(server, scale, {"its client": client}, out)
        race_exports(server, scale, out)
