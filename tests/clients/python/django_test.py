"""Django's migrations, introspection and ORM, over mysqlclient."""
import datetime
import io
import os
import unittest
import uuid
from decimal import Decimal

import django
from django.conf import settings

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.mysql", "HOST": "127.0.0.1", "PORT": os.environ["PORT"], "USER": "root",
                           "NAME": os.environ["DATABASE"], "OPTIONS": {"charset": "utf8mb4"}}},
    INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.sessions", "django.contrib.sites", __name__],
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField", SECRET_KEY="test", USE_TZ=True, TIME_ZONE="UTC")
django.setup()

from django.contrib.auth.models import Group, Permission, User
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.models import Avg, Case, Count, Exists, F, Max, OuterRef, Q, Subquery, Sum, Value, When, Window
from django.db.models.functions import Cast, Coalesce, Concat, ExtractYear, Length, Rank, TruncMonth, Upper

OPENED = datetime.datetime(2024, 2, 29, 13, 5, 9, 123456, datetime.timezone.utc)


class Kennel(models.Model):
    name = models.CharField(max_length=20, unique=True)

    class Meta:
        db_table = "shelter_kennel"


class Dog(models.Model):
    kennel = models.ForeignKey(Kennel, models.CASCADE, null=True)
    name = models.CharField(max_length=20, db_index=True)
    age = models.PositiveIntegerField()
    fee = models.DecimalField(max_digits=6, decimal_places=2, default=Decimal("10.10"))
    arrived = models.DateTimeField(default=OPENED)
    stay = models.DurationField(default=datetime.timedelta(days=2))
    walk = models.TimeField(default=datetime.time(7, 30, 0, 5))
    chip = models.UUIDField(default=uuid.uuid4)
    photo = models.BinaryField(default=b"\x00\xff")
    notes = models.JSONField(default=dict)
    adopted = models.BooleanField(default=False)

    class Meta:
        db_table = "shelter_dog"
        constraints = [models.CheckConstraint(check=Q(age__lt=40), name="plausible_age")]


class Shelter(unittest.TestCase):
    def setUp(self):
        with connection.schema_editor() as editor:
            for model in (Kennel, Dog):
                editor.create_model(model)
        north, south = (Kennel.objects.create(name=name) for name in ("North", "South"))
        Dog.objects.bulk_create([
            Dog(kennel=north, name="Bruno", age=3, notes={"tricks": ["sit", "roll"], "vet": {"visits": 2}}),
            Dog(kennel=north, name="bruno", age=9), Dog(kennel=south, name="Zoë 🐕", age=9), Dog(name="Ash", age=1)])

    def tearDown(self):
        with connection.schema_editor() as editor:
            for model in (Dog, Kennel):
                editor.delete_model(model)

    def ages(self, *conditions, **lookups):
        return list(Dog.objects.filter(*conditions, **lookups).order_by("id").values_list("age", flat=True))

    def test_contrib_migrations_both_ways(self):
        call_command("migrate", verbosity=0)
        group = Group.objects.create(name="staff")
        group.permissions.set(Permission.objects.filter(codename__startswith="add_"))
        User.objects.create_user("ada").groups.add(group)
        self.assertTrue(User.objects.get(username="ADA").has_perm("auth.add_group"))
        call_command("flush", interactive=False, verbosity=0)
        self.assertEqual(User.objects.count(), 0)
        call_command("migrate", "contenttypes", "zero", verbosity=0)
        self.assertNotIn("auth_user", connection.introspection.table_names())

    def test_values_come_back(self):
        dog = Dog.objects.get(name__startswith="Zo")
        self.assertEqual((dog.name, dog.fee, dog.arrived, dog.stay.days, dog.walk.microsecond, dog.photo, dog.adopted),
                         ("Zoë 🐕", Decimal("10.10"), OPENED, 2, 5, b"\x00\xff", False))
        self.assertEqual(Dog.objects.get(chip=dog.chip), dog)

    def test_lookups(self):
        self.assertEqual(self.ages(name__in=["BRUNO", "ash"]), [3, 9, 1])
        self.assertEqual(self.ages(name__contains="Bru"), [3])
        self.assertEqual(self.ages(name__icontains="RUN"), [3, 9])
        self.assertEqual(self.ages(name__regex="^[A-B]"), [3, 1])
        self.assertEqual(self.ages(~Q(kennel__name="North")), [9, 1])
        self.assertEqual(self.ages(arrived__date=OPENED.date(), arrived__week_day=5, arrived__hour=13, age__range=(2, 3)), [3])
        self.assertEqual(self.ages(arrived__lt=F("arrived") + F("stay"), age=1), [1])
        self.assertEqual(self.ages(notes__vet__visits__gt=1, notes__tricks__0="sit", notes__has_key="vet", notes__contains={"tricks": ["roll"]}), [3])
        self.assertEqual(Dog.objects.values("name").distinct().count(), 3)

    def test_aggregates_and_windows(self):
        self.assertEqual(Dog.objects.aggregate(years=Sum("age"), fees=Sum("fee"), mean=Avg("age"), old=Count("id", filter=Q(age__gt=5))),
                         {"years": 22, "fees": Decimal("40.40"), "mean": 5.5, "old": 2})
        crowded = Kennel.objects.annotate(n=Count("dog"), oldest=Max("dog__age")).filter(n__gt=1)
        self.assertEqual(list(crowded.values_list("name", "oldest")), [("North", 9)])
        ranked = Dog.objects.annotate(rank=Window(Rank(), order_by=F("age").desc()), total=Window(Sum("age"), order_by=F("id").desc()))
        self.assertEqual(list(ranked.order_by("id").values_list("rank", "total")), [(3, 22), (1, 19), (1, 10), (4, 1)])
        by_month = Dog.objects.annotate(month=TruncMonth("arrived")).values_list("month").annotate(Count("id"))
        self.assertEqual([(month.day, n) for month, n in by_month], [(1, 4)])

    def test_expressions_and_subqueries(self):
        row = Dog.objects.filter(name="Ash").values_list(
            Concat(Upper("name"), Value("!")), Length("name"), Coalesce("kennel__name", Value("none")), ExtractYear("arrived"),
            Cast("age", models.CharField()), Case(When(age__lt=2, then=Value("pup")), default=Value("dog")))
        self.assertEqual(row.get(), ("ASH!", 3, "none", 2024, "1", "pup"))
        dogs = Dog.objects.filter(kennel=OuterRef("pk")).order_by("age")
        kennels = Kennel.objects.filter(Exists(dogs)).annotate(youngest=Subquery(dogs.values("age")[:1])).order_by("name")
        self.assertEqual([kennel.youngest for kennel in kennels], [3, 9])
        names = Dog.objects.values_list("name").filter(age=1).union(Kennel.objects.values_list("name")).order_by("name")[1:]
        self.assertEqual(list(names), [("North",), ("South",)])

    def test_writes_and_transactions(self):
        self.assertEqual(Dog.objects.filter(kennel__name="North").update(age=F("age") + 1), 2)
        with transaction.atomic():
            dog = Dog.objects.select_for_update(skip_locked=True).get(name="Ash")
            dog.age = 2
            Dog.objects.bulk_update([dog], ["age"])
            for error, change in ((IntegrityError, {"age": 50}), (IntegrityError, {"kennel_id": 99}), (DataError, {"name": "x" * 21})):
                with self.assertRaises(error), transaction.atomic():
                    Dog.objects.filter(age=9).delete()
                    Dog.objects.update(**change)
        with self.assertRaises((DataError, IntegrityError)):
            Dog.objects.update(age=F("age") - 5)
        self.assertEqual(self.ages(), [4, 10, 9, 2])
        self.assertFalse(Kennel.objects.get_or_create(name="north")[1])
        self.assertEqual(Kennel.objects.filter(name="North").delete()[0], 3)

    def test_alter_and_introspect(self):
        wider, colour = models.CharField(max_length=50, null=True), models.CharField(max_length=9, default="brown")
        wider.set_attributes_from_name("called")
        colour.set_attributes_from_name("colour")
        with connection.schema_editor() as editor:
            editor.alter_field(Dog, Dog._meta.get_field("name"), wider)
            editor.add_field(Dog, colour)
            editor.remove_field(Dog, Dog._meta.get_field("walk"))
            editor.alter_unique_together(Dog, [], [("kennel", "age")])
        out = io.StringIO()
        call_command("inspectdb", "shelter_dog", stdout=out)
        for line in ("id = models.BigAutoField(primary_key=True)", "called = models.CharField(max_length=50, blank=True, null=True)",
                     "age = models.PositiveIntegerField()", "fee = models.DecimalField(max_digits=6, decimal_places=2)",
                     "notes = models.JSONField()", "colour = models.CharField(max_length=9)", "unique_together = (('kennel', 'age'),)",
                     "kennel = models.ForeignKey('ShelterKennel', models.DO_NOTHING, blank=True, null=True)"):
            self.assertIn(line, out.getvalue())
        with connection.cursor() as cursor:
            self.assertEqual(connection.introspection.get_constraints(cursor, "shelter_dog")["plausible_age"]["columns"], ["age"])


unittest.main()
