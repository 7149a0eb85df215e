"""MySQL's and MariaDB's command-line programs."""
import os
import pty
import select
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

DATABASE = os.environ["DATABASE"]
LOGIN = ["--no-defaults", "-h127.0.0.1", "-P" + os.environ["PORT"], "-uroot"]


class Programs:
    client: str
    admin: str
    importer: str

    def run_program(self, *command, stdin="", status=0, encoding="utf-8"):
        done = subprocess.run(command, input=stdin, capture_output=True, encoding=encoding, timeout=60)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + (done.stderr if status else "")

    def sql(self, script, *flags, **options):
        return self.run_program(self.client, *LOGIN, "--default-character-set=utf8mb4", *flags, DATABASE, stdin=script, **options)

    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.sql("""DROP TABLE IF EXISTS bird;
            CREATE TABLE bird (id INT PRIMARY KEY, species VARCHAR(20), wingspan DECIMAL(4,1), KEY by_species (species));
            INSERT INTO bird VALUES (1, 'wren', 15), (2, 'héron', 185.5), (3, NULL, NULL)""")

    def test_status(self):
        out = self.sql("status", "--loose-commands")
        for pattern in (rf"Current database:\s+{DATABASE}", r"Current user:\s+root@", r"Conn\.\s+characterset:\s+utf8mb4",
                        r"Uptime:\s+.*sec", r"Threads: \d+\s+Questions: \d+"):
            self.assertRegex(out, pattern)

    def test_table_and_vertical_output(self):
        self.assertIn("|  1 | wren    |     15.0 |\n|  2 | héron   |    185.5 |\n|  3 | NULL    |     NULL |", self.sql("SELECT * FROM bird", "-t"))
        self.assertIn("      id: 1\n species: wren\n", self.sql(r"SELECT * FROM bird LIMIT 1\G", "--loose-commands"))

    def test_source_with_a_delimiter(self):
        script = self.scratch / "routine.sql"
        script.write_text("DROP PROCEDURE IF EXISTS census;\nDELIMITER //\n"
                          "CREATE PROCEDURE census() BEGIN SELECT COUNT(*) FROM bird; SELECT MAX(wingspan) FROM bird; END//\nDELIMITER ;\n")
        self.assertEqual(self.sql(f"source {script}\nCALL census();", "-N", "--loose-commands"), "3\n185.5\n")

    def test_counts_and_warnings(self):
        out = self.sql("UPDATE bird SET wingspan = 15 WHERE id < 3; INSERT IGNORE INTO bird (id) VALUES (3), (4)", "-vv", "--show-warnings")
        self.assertIn("Rows matched: 2  Changed: 1  Warnings: 0", out)
        self.assertIn("Records: 2  Duplicates: 1  Warnings: 1", out)
        self.assertIn("Warning (Code 1062): Duplicate entry '3' for key 'bird.PRIMARY'", out)

    def test_show_warnings_raises_none_itself(self):
        self.assertEqual(self.sql("DO 1 / 0; SHOW WARNINGS", "--show-warnings").count("(Code 1365)"), 1)

    def test_errors(self):
        self.assertIn(f"ERROR 1146 (42S02) at line 1: Table '{DATABASE}.fish' doesn't exist", self.sql("SELECT * FROM fish", status=1))
        self.assertIn("ERROR 1049 (42000)", self.run_program(self.client, *LOGIN, "no_such_database", status=1))
        self.assertIn("ERROR 1045 (28000)", self.run_program(self.client, *LOGIN, "-pwrong", status=1))

    def test_first_login_with_a_password(self):
        self.sql(f"DROP USER IF EXISTS {DATABASE}; CREATE USER {DATABASE} IDENTIFIED BY 'a secret'")
        self.addCleanup(self.sql, f"DROP USER {DATABASE}")
        out = self.run_program(self.client, *LOGIN, f"-u{DATABASE}", "-pa secret", "-Ne", "SELECT CURRENT_USER()")
        self.assertEqual(out, f"{DATABASE}@%\n")

    def test_latin1_client(self):
        out = self.sql("SELECT species, HEX(species), HEX(_binary'é') FROM bird WHERE species = 'héron'", "-N",
                       "--default-character-set=latin1", encoding="latin1")
        self.assertEqual(out, "héron\t68C3A9726F6E\tE9\n")

    def test_maintenance(self):
        self.assertIn("by_species", self.sql("EXPLAIN SELECT id FROM bird WHERE species = 'wren'"))
        for verb in ("ANALYZE", "CHECK", "OPTIMIZE"):
            self.assertIn(f"{DATABASE}.bird\t{verb.lower()}\tstatus\tOK", self.sql(f"{verb} TABLE bird"))

    @unittest.skipUnless("SOCKET" in os.environ, "the server's socket is not known")
    def test_unix_socket(self):
        out = self.run_program(self.client, "--no-defaults", "-S", os.environ["SOCKET"], "-uroot", "-Ne", "SELECT USER()")
        self.assertEqual(out, "root@localhost\n")

    def test_completion_and_interrupt(self):
        pid, terminal = pty.fork()
        if pid == 0:
            os.execvpe(self.client, [self.client, *LOGIN, DATABASE], {**os.environ, "TERM": "xterm", "MYSQL_HISTFILE": "/dev/null"})
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.waitpid, pid, 0)
        self.addCleanup(os.kill, pid, signal.SIGKILL)

        def type_and_await(keys, expected):
            os.write(terminal, keys.encode())
            seen = b""
            while expected.encode() not in seen:
                self.assertTrue(select.select([terminal], [], [], 20)[0], f"no {expected!r} in {seen!r}")
                seen += os.read(terminal, 4096)

        type_and_await("", "> ")
        type_and_await("SELECT wings\t FROM bird WHERE id = 2;\n", "185.5")
        os.write(terminal, b"SELECT SLEEP(600) FROM bird;\n")
        deadline = time.time() + 20
        while "SLEEP(600)" not in self.run_program(self.admin, *LOGIN, "processlist"):
            self.assertLess(time.time(), deadline)
        type_and_await("\x03", "ERROR 1317")
        type_and_await("SELECT 6 * 7000;\n", "42000")

    def test_admin(self):
        for command, pattern in (("ping", "is alive"), ("status", r"Uptime: \d+  Threads: \d+"), ("version", r"Server version\s+\d"),
                                 ("variables", r"max_connections\s+\| \d"), ("extended-status", r"Threads_connected\s+\| \d")):
            self.assertRegex(self.run_program(self.admin, *LOGIN, command), pattern)

    def test_import(self):
        path = self.scratch / "bird.csv"
        path.write_bytes(b'id,species,wingspan\r\n7,"swift, ""common""",42\r\n8,"two\nlines",\\N\r\n')
        out = self.run_program(self.importer, *LOGIN, "--local", "--ignore-lines=1", "--fields-terminated-by=,",
                               '--fields-optionally-enclosed-by="', r"--lines-terminated-by=\r\n", DATABASE, path)
        self.assertIn("Records: 2  Deleted: 0  Skipped: 0  Warnings: 0", out)
        self.assertEqual(self.sql("SELECT * FROM bird WHERE id > 6", "-N"), '7\tswift, "common"\t42.0\n8\ttwo\\nlines\tNULL\n')


class MySQL(Programs, unittest.TestCase):
    client, admin, importer = "mysql", "mysqladmin", "mysqlimport"

    def test_is_not_mariadb_under_another_name(self):
        self.assertNotIn("MariaDB", self.run_program(self.client, "--version"))


class MariaDB(Programs, unittest.TestCase):
    client, admin, importer = "mariadb", "mariadb-admin", "mariadb-import"


unittest.main()
