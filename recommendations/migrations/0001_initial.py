import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("monitoring", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="SchedulingSettings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("policies", models.JSONField(default=dict)),
                ("rebalance", models.JSONField(default=dict)),
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scheduling_settings",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Recommendation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("planner", models.CharField(max_length=40)),
                ("namespace", models.TextField(default="")),
                ("kind", models.TextField(default="")),
                ("name", models.TextField(default="")),
                ("aspect", models.TextField(default="")),
                (
                    "status",
                    models.CharField(
                        choices=[("open", "Open"), ("done", "Done"), ("declined", "Declined")],
                        default="open",
                        max_length=8,
                    ),
                ),
                ("summary", models.TextField()),
                ("payload", models.JSONField(default=dict)),
                ("cpu_freed_m", models.BigIntegerField(null=True)),
                ("memory_freed_bytes", models.BigIntegerField(null=True)),
                ("worth_usd_per_month", models.FloatField(null=True)),
                ("saving_usd_per_month", models.FloatField(null=True)),
                ("inputs_at", models.DateTimeField(null=True)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recommendations",
                        to="monitoring.cluster",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("cluster", "planner", "namespace", "kind", "name", "aspect"),
                        name="recommendation_identity",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="SizingProfile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("namespace", models.TextField()),
                (
                    "profile",
                    models.CharField(
                        choices=[("cautious", "cautious"), ("balanced", "balanced"), ("lean", "lean")],
                        max_length=16,
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sizing_profiles",
                        to="monitoring.cluster",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("cluster", "namespace"), name="sizing_profile_namespace")
                ],
            },
        ),
    ]
