"""SQLAlchemy's ORM and reflection, and Alembic's migrations, over PyMySQL and mysqlclient."""
import datetime
import os
import unittest
from decimal import Decimal

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import orm
from sqlalchemy.dialects import mysql

Base = orm.declarative_base()


class Queue(Base):
    __tablename__ = "queue"
    id = sa.Column(sa.Integer, primary_key=True)
    name = sa.Column(sa.String(20), nullable=False, unique=True, comment="shown to callers")
    tickets = orm.relationship("Ticket", backref="queue", passive_deletes=True, cascade="all, delete", order_by="Ticket.id")


class Ticket(Base):
    __tablename__ = "ticket"
    __table_args__ = (sa.Index("by_priority", "priority", "hours"), sa.CheckConstraint("hours >= 0", name="hours_spent"))
    id = sa.Column(sa.BigInteger, primary_key=True)
    queue_id = sa.Column(sa.ForeignKey("queue.id", ondelete="CASCADE", name="ticket_queue"))
    priority = sa.Column(sa.Enum("low", "normal", "high"), nullable=False, server_default="normal")
    hours = sa.Column(sa.Integer, nullable=False)
    cost = sa.Column(sa.Numeric(8, 2), sa.Computed("hours * 12.5"))
    opened = sa.Column(sa.DateTime, server_default=sa.text("CURRENT_TIMESTAMP"))
    urgent = sa.Column(sa.Boolean, default=False)
    details = sa.Column(sa.JSON)


class Helpdesk:
    driver: str

    def setUp(self):
        url = f"mysql+{self.driver}://root@127.0.0.1:{os.environ['PORT']}/{os.environ['DATABASE']}?charset=utf8mb4"
        self.engine = sa.create_engine(url, future=True, pool_pre_ping=True)
        self.addCleanup(self.engine.dispose)
        Base.metadata.create_all(self.engine)
        self.addCleanup(Base.metadata.drop_all, self.engine)
        self.session = self.enterContext(orm.Session(self.engine))
        self.session.add(Queue(name="Printers", tickets=[
            Ticket(hours=4_000, priority="high", details={"floor": 3}), Ticket(hours=2), Ticket(hours=1, priority="low")]))
        self.session.commit()

    def rows(self, query):
        return [tuple(row) for row in self.session.execute(query)]

    def test_load(self):
        queue = self.session.query(Queue).options(orm.joinedload(Queue.tickets)).filter_by(name="printers").first()
        self.assertEqual([(t.priority, t.cost, t.urgent) for t in queue.tickets],
                         [("high", Decimal("50000.00"), False), ("normal", Decimal("25.00"), False), ("low", Decimal("12.50"), False)])
        self.assertIsInstance(queue.tickets[0].opened, datetime.datetime)

    def test_queries(self):
        total = self.session.scalar(sa.select(sa.func.sum(Ticket.hours)))
        self.assertEqual((type(total), total), (Decimal, 4003))
        self.assertEqual(self.rows(sa.select(Ticket.hours).where(Ticket.details["floor"].as_integer() == 3)), [(4000,)])
        ranked = sa.select(Ticket.hours, sa.func.row_number().over(order_by=Ticket.priority).label("n")).cte()
        self.assertEqual(self.rows(sa.select(ranked.c.hours).where(ranked.c.n < 3).order_by(ranked.c.n)), [(1,), (2,)])
        self.assertEqual(self.session.query(Queue).filter(Queue.tickets.any(Ticket.hours > 100)).count(), 1)
        streamed = self.session.execute(sa.select(Ticket.id).order_by(Ticket.id), execution_options={"stream_results": True})
        self.assertEqual([len(part) for part in streamed.partitions(2)], [2, 1])

    def test_transactions(self):
        self.session.query(Ticket).filter_by(hours=2).with_for_update(nowait=True).one().hours = 3
        with self.assertRaises(sa.exc.IntegrityError), self.session.begin_nested():
            self.session.add(Queue(name="PRINTERS"))
        upsert = mysql.insert(Queue).values(id=1, name="Copiers")
        self.assertEqual(self.session.execute(upsert.on_duplicate_key_update(name=upsert.inserted.name)).rowcount, 2)
        self.session.commit()
        self.assertEqual(self.rows(sa.select(Queue.name, sa.func.sum(Ticket.hours)).join(Ticket).group_by(Queue.id)), [("Copiers", 4004)])
        self.session.execute(sa.delete(Queue))
        self.assertEqual(self.session.query(Ticket).count(), 0)
        self.session.rollback()
        self.assertEqual(self.session.query(Ticket).count(), 3)
        with self.engine.connect().execution_options(isolation_level="SERIALIZABLE") as connection:
            self.assertEqual(connection.get_isolation_level(), "SERIALIZABLE")

    def test_reflection(self):
        inspector = sa.inspect(self.engine)
        columns = {column["name"]: column for column in inspector.get_columns("ticket")}
        self.assertEqual((columns["priority"]["type"].enums, columns["priority"]["default"]), (["low", "normal", "high"], "'normal'"))
        self.assertTrue(columns["id"]["autoincrement"])
        self.assertIn("hours", columns["cost"]["computed"]["sqltext"])
        self.assertEqual([(key["referred_table"], key["options"]) for key in inspector.get_foreign_keys("ticket")], [("queue", {"ondelete": "CASCADE"})])
        self.assertEqual([check["name"] for check in inspector.get_check_constraints("ticket")], ["hours_spent"])
        with self.engine.connect() as connection:
            self.assertEqual(compare_metadata(MigrationContext.configure(connection, opts={"compare_type": True}), Base.metadata), [])

    def test_migration(self):
        with self.engine.begin() as connection:
            op = Operations(MigrationContext.configure(connection))
            op.add_column("ticket", sa.Column("owner", sa.String(10), nullable=False, server_default="nobody"))
            op.alter_column("ticket", "owner", new_column_name="agent", type_=sa.String(30), existing_nullable=False, existing_server_default="nobody")
            op.drop_index("by_priority", "ticket")
            op.create_unique_constraint("one_each", "ticket", ["agent", "hours"])
        self.assertEqual(self.rows(sa.text("SELECT DISTINCT agent FROM ticket")), [("nobody",)])
        self.assertEqual([key["column_names"] for key in sa.inspect(self.engine).get_unique_constraints("ticket")], [["agent", "hours"]])


class PyMySQL(Helpdesk, unittest.TestCase):
    driver = "pymysql"


class MySQLClient(Helpdesk, unittest.TestCase):
    driver = "mysqldb"


unittest.main()
