const assert = require("node:assert/strict");
const { after, test } = require("node:test");
const knex = require("knex")({ client: "mysql2", connection: require("./connection") });

after(() => knex.destroy());

const migrations = {
  create: {
    up: (db) => db.schema
      .createTable("team", (t) => {
        t.increments();
        t.string("name", 30).notNullable().unique();
      })
      .createTable("player", (t) => {
        t.increments();
        t.integer("team_id").unsigned().references("team.id").onDelete("CASCADE");
        t.string("role").defaultTo("not set");
        t.enu("foot", ["left", "right"]).defaultTo("right");
        t.integer("goals").index();
        t.json("stats");
        t.timestamps(true, true);
      }),
    down: (db) => db.schema.dropTable("player").dropTable("team"),
  },
  rename: {
    up: async (db) => {
      await db.schema.alterTable("player", (t) => t.renameColumn("role", "position"));
      await db.schema.alterTable("player", (t) => t.renameColumn("team_id", "club_id"));
      await db.schema.alterTable("player", (t) => t.bigInteger("goals").notNullable().defaultTo(0).alter());
    },
    down: (db) => db.schema.alterTable("player", (t) => t.dropColumn("position")),
  },
};
const config = { migrationSource: { getMigrations: async () => Object.keys(migrations), getMigrationName: (name) => name, getMigration: (name) => migrations[name] } };

test("migrates and introspects", async () => {
  assert.deepEqual(await knex.migrate.latest(config), [1, ["create", "rename"]]);
  assert.deepEqual((await knex.migrate.latest(config))[1], []);
  const columns = await knex("player").columnInfo();
  assert.deepEqual(columns.position, { defaultValue: "not set", type: "varchar", maxLength: 255, nullable: true });
  assert.deepEqual([columns.goals.type, columns.goals.nullable, columns.foot.defaultValue], ["bigint", false, "right"]);
  assert.equal(await knex.schema.hasColumn("player", "role"), false);
});

test("writes and queries", async () => {
  const [club] = await knex("team").insert({ name: "Rovers" });
  await knex("player").insert([{ club_id: club, goals: 3, stats: '{"caps": 7}' }, { club_id: club, foot: "left" }]);
  await knex("team").insert({ id: club, name: "Wanderers" }).onConflict("id").merge();
  assert.equal(await knex("player").where({ foot: "left" }).increment("goals", 2), 1);
  const totals = await knex("team").join("player", "team.id", "club_id").select("name").sum({ goals: "goals" }).groupBy("name");
  assert.deepEqual(totals, [{ name: "Wanderers", goals: "5" }]);
  assert.deepEqual(await knex("player").whereJsonPath("stats", "$.caps", ">", 5).pluck("goals"), [3]);
  await assert.rejects(knex("player").insert({ club_id: 99 }), { code: "ER_NO_REFERENCED_ROW_2" });
});

test("rolls back transactions and migrations", async () => {
  await knex.transaction(async (outer) => {
    await outer("player").forUpdate().first();
    await outer("player").update({ goals: 9 });
    await assert.rejects(outer.transaction(async (inner) => {
      await inner("team").del();
      throw new Error("undo");
    }), /undo/);
  }, { isolationLevel: "read committed" });
  assert.deepEqual(await knex("player").pluck("goals"), [9, 9]);
  await knex.migrate.rollback(config);
  assert.equal(await knex.schema.hasTable("player"), false);
});
