import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import monitoring.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("monitoring", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="PriceList",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=63, unique=True)),
                ("sealed_url", monitoring.encryption.SealedField(default=b"")),
                ("refresh_hours", models.PositiveIntegerField(default=0)),
                ("packed", models.BinaryField(default=b"")),
                ("digest", models.CharField(default="", max_length=64)),
                ("types", models.IntegerField(null=True)),
                ("regions", models.JSONField(default=list)),
                ("read_at", models.DateTimeField(null=True)),
                ("tried_at", models.DateTimeField(null=True)),
                ("error", models.TextField(default="")),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="SizePreset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("service", models.CharField(max_length=63, unique=True)),
                ("sizes", models.JSONField()),
            ],
            options={
                "ordering": ["service"],
            },
        ),
        migrations.CreateModel(
            name="Action",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("namespace", models.TextField(default="")),
                ("kind", models.CharField(max_length=20)),
                ("title", models.TextField()),
                ("request", models.JSONField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("previewing", "Previewing"),
                            ("ready", "Previewed"),
                            ("refused", "Refused"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Stopped"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="previewing",
                        max_length=10,
                    ),
                ),
                ("warnings", models.JSONField(default=list)),
                ("phrase", models.TextField(default="")),
                ("is_rehearsed", models.BooleanField(default=False)),
                ("outcome", models.TextField(default="")),
                ("requested_by", models.TextField(default="")),
                ("confirmed_by", models.TextField(default="")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("previewed_at", models.DateTimeField(null=True)),
                ("confirmed_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="actions",
                        to="monitoring.cluster",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="monitoring.job",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ActionSettings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rules", models.JSONField(default=dict)),
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="action_settings",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ActionStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.IntegerField()),
                ("namespace", models.TextField()),
                ("kind", models.TextField()),
                ("name", models.TextField()),
                ("text", models.TextField()),
                ("plan", models.JSONField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("planned", "Planned"),
                            ("left-out", "Left out"),
                            ("skipped", "Not needed"),
                            ("begun", "Begun"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("undone", "Undone"),
                        ],
                        max_length=8,
                    ),
                ),
                ("note", models.TextField(default="")),
                ("memo", models.JSONField(default=dict)),
                ("cordoned", models.TextField(default="")),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "action",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="recommendations.action",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cluster_name", models.TextField()),
                ("namespace", models.TextField(default="")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("who", models.TextField()),
                ("action_number", models.BigIntegerField(null=True)),
                ("what", models.TextField()),
                ("subject", models.TextField(default="")),
                ("before", models.JSONField(null=True)),
                ("after", models.JSONField(null=True)),
                ("outcome", models.CharField(max_length=20)),
                ("detail", models.TextField(default="")),
                (
                    "cluster",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ClusterPrices",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prices",
                        to="monitoring.cluster",
                    ),
                ),
                (
                    "price_list",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uses",
                        to="recommendations.pricelist",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Scenario",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=63)),
                ("setup", models.JSONField(default=dict)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scenarios",
                        to="monitoring.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="HourlyPlan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hour", models.DateTimeField()),
                ("taken_at", models.DateTimeField()),
                ("terms", models.CharField(max_length=64)),
                ("prices", models.CharField(max_length=64)),
                ("inputs", models.CharField(max_length=64)),
                ("fixed_nodes", models.CharField(max_length=64)),
                ("hourly_cost", models.FloatField()),
                ("current_hourly_cost", models.FloatField()),
                ("payload", models.JSONField()),
                ("rightsized_inputs", models.CharField(default="", max_length=64)),
                ("rightsized", models.JSONField(null=True)),
                (
                    "scenario",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="plans",
                        to="recommendations.scenario",
                    ),
                ),
            ],
            options={
                "ordering": ["hour"],
            },
        ),
        migrations.CreateModel(
            name="CheckedWindow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("variant", models.CharField(max_length=16)),
                ("inputs", models.CharField(max_length=64)),
                ("packed", models.BinaryField()),
                (
                    "scenario",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="windows",
                        to="recommendations.scenario",
                    ),
                ),
            ],
        ),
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
            name="Service",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(db_index=False, max_length=63)),
                ("definition", models.JSONField()),
                ("schedule_followed_to", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="services",
                        to="monitoring.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="action",
            name="service",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="actions",
                to="recommendations.service",
            ),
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
        ),
        migrations.CreateModel(
            name="Statement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField()),
                ("closed", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("hours", models.IntegerField()),
                ("hours_without_data", models.IntegerField()),
                ("hours_without_usage", models.IntegerField()),
                ("hours_without_requests", models.IntegerField()),
                ("hours_without_nodes", models.IntegerField()),
                ("basis", models.TextField()),
                ("owners", models.JSONField(default=dict)),
                ("pool_prices", models.JSONField(default=dict)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="statements",
                        to="monitoring.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ["-month"],
            },
        ),
        migrations.CreateModel(
            name="StatementLine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("tenant", "Tenant"), ("shared", "Shared"), ("idle", "Idle")], max_length=8
                    ),
                ),
                ("tenant_name", models.TextField(default="")),
                ("namespace", models.TextField(default="")),
                ("core_hours", models.FloatField(default=0)),
                ("gib_hours", models.FloatField(default=0)),
                ("gpu_hours", models.FloatField(default=0)),
                ("cpu_cents", models.BigIntegerField()),
                ("memory_cents", models.BigIntegerField()),
                ("gpu_cents", models.BigIntegerField()),
                ("wasted_cents", models.BigIntegerField(null=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="monitoring.cluster"
                    ),
                ),
                (
                    "statement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lines",
                        to="recommendations.statement",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="monitoring.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StopNotice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("warned_at", models.DateTimeField(null=True)),
                ("stop_at", models.DateTimeField(null=True)),
                ("kept_until", models.DateTimeField(null=True)),
                ("tried_at", models.DateTimeField(null=True)),
                ("error", models.TextField(default="")),
                (
                    "runtime",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stop_notice",
                        to="monitoring.runtime",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TenantReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("hours", models.IntegerField()),
                ("cpu_requested_m", models.BigIntegerField(null=True)),
                ("cpu_used_m", models.BigIntegerField(null=True)),
                ("cpu_wasted_m", models.BigIntegerField(null=True)),
                ("memory_requested_bytes", models.BigIntegerField(null=True)),
                ("memory_used_bytes", models.BigIntegerField(null=True)),
                ("memory_wasted_bytes", models.BigIntegerField(null=True)),
                ("gpus_requested", models.FloatField(null=True)),
                ("usd_per_month", models.FloatField(null=True)),
                ("wasted_usd_per_month", models.FloatField(null=True)),
                ("outlook", models.TextField()),
                ("full_in_days", models.IntegerField(null=True)),
                ("forecast", models.BinaryField()),
                ("first_day", models.IntegerField()),
                ("history", models.BinaryField()),
                (
                    "tenant",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="report",
                        to="monitoring.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Layout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("placement", "Placement"), ("partitions", "Partitions")], max_length=16
                    ),
                ),
                ("text", models.TextField()),
                ("manifests", models.BinaryField(null=True)),
                ("files", models.JSONField(null=True)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="layouts",
                        to="monitoring.cluster",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("cluster", "kind"), name="layout_kind")],
            },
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
        migrations.AddConstraint(
            model_name="scenario",
            constraint=models.UniqueConstraint(fields=("cluster", "name"), name="scenario_name"),
        ),
        migrations.AddConstraint(
            model_name="hourlyplan",
            constraint=models.UniqueConstraint(fields=("scenario", "hour"), name="hourly_plan_hour"),
        ),
        migrations.AddConstraint(
            model_name="checkedwindow",
            constraint=models.UniqueConstraint(fields=("scenario", "variant"), name="checked_window_variant"),
        ),
        migrations.AddConstraint(
            model_name="service",
            constraint=models.UniqueConstraint(fields=("cluster", "name"), name="service_name"),
        ),
        migrations.AddConstraint(
            model_name="action",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "running")), fields=("cluster",), name="one_run_per_cluster"
            ),
        ),
        migrations.AddConstraint(
            model_name="sizingprofile",
            constraint=models.UniqueConstraint(
                fields=("cluster", "namespace"), name="sizing_profile_namespace"
            ),
        ),
        migrations.AddConstraint(
            model_name="statement",
            constraint=models.UniqueConstraint(fields=("cluster", "month"), name="statement_month"),
        ),
    ]
