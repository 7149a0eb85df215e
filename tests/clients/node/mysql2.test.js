const assert = require("node:assert/strict");
const { Readable } = require("node:stream");
const { test } = require("node:test");
const mysql = require("mysql2/promise");
const login = require("./connection");

async function connect(t, options) {
  const db = await mysql.createConnection({ ...login, ...options });
  t.after(() => db.end());
  return db;
}

test("values come back alike as text and prepared", async (t) => {
  const db = await connect(t, { timezone: "Z", supportBigNumbers: true });
  await db.query(`CREATE TABLE sample (id INT AUTO_INCREMENT PRIMARY KEY, big BIGINT UNSIGNED, price DECIMAL(6,2), ratio DOUBLE,
    name VARCHAR(20), data BLOB, at DATETIME(3), span TIME, doc JSON, size ENUM('s','m'), flag BOOL, nothing INT)`);
  const row = { big: "18446744073709551615", price: "12.50", ratio: 0.1, name: "naïve 🎈", data: Buffer.from([0, 255, 39]),
    at: new Date("2024-02-29T23:59:58.123Z"), span: "-26:03:04", doc: { a: [1, null] }, size: "m", flag: 1, nothing: null };
  const [inserted] = await db.execute("INSERT INTO sample VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", Object.values(row));
  assert.deepEqual([inserted.insertId, inserted.affectedRows], [1, 1]);
  for (const run of ["query", "execute"]) {
    const [rows] = await db[run]("SELECT * FROM sample WHERE id = ? LIMIT 1", [1]);
    assert.deepEqual(rows, [{ id: 1, ...row }]);
  }
  const [updated] = await db.execute("UPDATE sample SET flag = ?", [true]);
  assert.deepEqual([updated.affectedRows, updated.changedRows], [1, 0]);
  assert.deepEqual((await db.query("SELECT COUNT(*) AS n, SUM(id) AS total, 1 = 1 AS yes FROM sample"))[0], [{ n: 1, total: "1", yes: 1 }]);
});

test("CALL and multiple statements give every result", async (t) => {
  const db = await connect(t, { multipleStatements: true });
  await db.query("CREATE PROCEDURE twice(n INT) BEGIN SELECT n AS a; SELECT 2 * n AS b; END");
  for (const run of ["query", "execute"]) {
    const [[first, second, outcome]] = await db[run]("CALL twice(?)", [4]);
    assert.deepEqual([first, second, outcome.affectedRows], [[{ a: 4 }], [{ b: 8 }], 0]);
  }
  await assert.rejects(db.query("SET @step = 1; SELECT missing; SET @step = 2"), { code: "ER_BAD_FIELD_ERROR", sqlState: "42S22" });
  assert.deepEqual((await db.query("SELECT @step AS step; SELECT 'x' AS x"))[0], [[{ step: 1 }], [{ x: "x" }]]);
});

test("changeUser starts a new session", async (t) => {
  const [admin, db] = [await connect(t), await connect(t, { allowPublicKeyRetrieval: true })];
  const user = `${login.database}_reader`;
  await admin.query("CREATE TABLE draft (id INT)");
  await admin.query("CREATE USER ? IDENTIFIED BY 'pässword'", [user]);
  try {
    await admin.query("GRANT SELECT ON draft TO ?", [user]);
    await db.query("SET @kept = 1");
    await db.beginTransaction();
    await db.query("INSERT INTO draft VALUES (1)");
    await db.changeUser({ user, password: "pässword" });
    assert.deepEqual((await db.query("SELECT CURRENT_USER() AS me, @kept AS kept, COUNT(*) AS n FROM draft"))[0], [{ me: `${user}@%`, kept: null, n: 0 }]);
    await assert.rejects(db.query("DELETE FROM draft"), { code: "ER_TABLEACCESS_DENIED_ERROR" });
  } finally {
    await admin.query("DROP USER ?", [user]);
  }
});

test("a pool loads a stream and reads it back in pages", async (t) => {
  const pool = mysql.createPool({ ...login, connectionLimit: 4 });
  t.after(() => pool.end());
  await pool.query("CREATE TABLE counted (n INT PRIMARY KEY)");
  const lines = Array.from({ length: 2000 }, (_, n) => Buffer.from(`${n}\n`));
  const [loaded] = await pool.query({ sql: "LOAD DATA LOCAL INFILE 'numbers' INTO TABLE counted", infileStreamFactory: () => Readable.from(lines) });
  assert.equal(loaded.affectedRows, 2000);
  const pages = await Promise.all([0, 500, 1000, 1500].map((from) => pool.execute("SELECT n FROM counted ORDER BY n LIMIT ?, ?", [`${from}`, "500"])));
  assert.deepEqual(pages.flatMap(([rows]) => rows.map((row) => row.n)), [...lines.keys()]);
});
