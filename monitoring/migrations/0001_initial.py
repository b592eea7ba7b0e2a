import django.contrib.auth.models
import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import monitoring.encryption
import monitoring.models.accounts


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=63,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A\\w[\\w .#-]*\\Z",
                                "Use letters, digits, spaces, '.', '#', '_' and '-', starting with a letter.",
                            )
                        ],
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("slack", "Slack"), ("teams", "Teams"), ("webhook", "Webhook")], max_length=8
                    ),
                ),
                ("sealed", monitoring.encryption.SealedField(default=b"")),
                (
                    "time_zone",
                    models.CharField(
                        default="UTC", max_length=64, validators=[monitoring.models.accounts.validate_zone]
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Cluster",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=63,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._-]*\\Z",
                                "Use letters, digits, '.', '_' and '-', starting with a letter or digit.",
                            )
                        ],
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[("live", "Live"), ("import", "Import"), ("demo", "Demo")],
                        default="live",
                        editable=False,
                        max_length=8,
                    ),
                ),
                ("credentials", monitoring.encryption.SealedField(default=b"")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "poll_minutes",
                    models.PositiveIntegerField(
                        default=60,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1440),
                        ],
                        verbose_name="minutes between polls",
                    ),
                ),
                ("check_settings", models.JSONField(default=dict, editable=False)),
                (
                    "usd_per_core_hour",
                    models.FloatField(
                        default=0.031611,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="$ per core-hour",
                    ),
                ),
                (
                    "usd_per_gib_hour",
                    models.FloatField(
                        default=0.004237,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="$ per GiB-hour",
                    ),
                ),
                (
                    "usd_per_gpu_hour",
                    models.FloatField(
                        default=0.95,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="$ per GPU-hour",
                    ),
                ),
                ("polled_at", models.DateTimeField(editable=False, null=True)),
                ("observed_at", models.DateTimeField(editable=False, null=True)),
                ("sampled_at", models.DateTimeField(editable=False, null=True)),
                ("version", models.TextField(default="", editable=False)),
                ("gaps", models.JSONField(default=dict, editable=False)),
                ("only_namespaces", models.JSONField(editable=False, null=True)),
                ("error", models.TextField(default="", editable=False)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined"),
                ),
                ("wants_digest", models.BooleanField(null=True, verbose_name="send me the daily digest")),
                (
                    "owner_names",
                    models.JSONField(blank=True, default=list, verbose_name="runtime owner names"),
                ),
                (
                    "time_zone",
                    models.CharField(
                        default="UTC", max_length=64, validators=[monitoring.models.accounts.validate_zone]
                    ),
                ),
                ("oidc_identity", models.TextField(default="", editable=False)),
                ("oidc_groups", models.JSONField(default=list, editable=False)),
                ("admin_by_group", models.BooleanField(default=False, editable=False)),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="CheckRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("check_name", models.CharField(max_length=40)),
                ("at", models.DateTimeField()),
                ("judged", models.BooleanField(default=True)),
                ("unknown", models.IntegerField(default=0)),
                ("missing", models.TextField(default="")),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="check_runs",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AlertRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=63,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A\\w[\\w .#-]*\\Z",
                                "Use letters, digits, spaces, '.', '#', '_' and '-', starting with a letter.",
                            )
                        ],
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                ("checks", models.JSONField(blank=True, default=list)),
                (
                    "severity",
                    models.SmallIntegerField(
                        choices=[(1, "info"), (2, "warning"), (3, "critical")], default=2
                    ),
                ),
                (
                    "schedule",
                    models.CharField(
                        choices=[("at-once", "At once"), ("daily", "Daily"), ("weekly", "Weekly")],
                        default="at-once",
                        max_length=8,
                    ),
                ),
                (
                    "minutes_between",
                    models.IntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1440),
                        ],
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alert_rules",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Container",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("namespace", models.TextField()),
                ("workload_kind", models.TextField()),
                ("workload_name", models.TextField()),
                ("role", models.TextField()),
                ("replicas", models.BigIntegerField()),
                ("cpu_request_m", models.BigIntegerField(null=True)),
                ("cpu_limit_m", models.BigIntegerField(null=True)),
                ("cpu_ratio", models.FloatField(null=True)),
                ("cpu_used_m", models.BigIntegerField(null=True)),
                ("memory_request_bytes", models.BigIntegerField(null=True)),
                ("memory_limit_bytes", models.BigIntegerField(null=True)),
                ("memory_ratio", models.FloatField(null=True)),
                ("memory_used_bytes", models.BigIntegerField(null=True)),
                ("harm", models.FloatField(default=0)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_test", models.BooleanField(default=False)),
                ("subject", models.TextField()),
                ("message", models.JSONField(null=True)),
                ("written_for", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now, null=True)),
                ("sent_at", models.DateTimeField(null=True)),
                ("attempts", models.IntegerField(default=0)),
                ("error", models.TextField(default="")),
                (
                    "channel",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="monitoring.channel",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="deliveries",
                        to="monitoring.alertrule",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("check_name", models.CharField(max_length=40)),
                ("namespace", models.TextField(default="")),
                ("kind", models.TextField()),
                ("name", models.TextField()),
                ("aspect", models.TextField(default="")),
                (
                    "severity",
                    models.SmallIntegerField(choices=[(1, "info"), (2, "warning"), (3, "critical")]),
                ),
                ("message", models.TextField()),
                ("next_step", models.TextField(default="")),
                ("numbers", models.JSONField(default=dict)),
                ("harm", models.FloatField(default=0)),
                ("unconfirmed", models.BooleanField(default=False)),
                ("opened_at", models.DateTimeField()),
                ("resolved_at", models.DateTimeField(null=True)),
                ("snoozed_until", models.DateTimeField(null=True)),
                ("snooze_reason", models.CharField(default="", max_length=500)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FindingEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "change",
                    models.CharField(
                        choices=[
                            ("opened", "Opened"),
                            ("worse", "Worse"),
                            ("better", "Better"),
                            ("resolved", "Resolved"),
                            ("snoozed", "Snoozed"),
                            ("woken", "Woken"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "severity",
                    models.SmallIntegerField(choices=[(1, "info"), (2, "warning"), (3, "critical")]),
                ),
                ("note", models.CharField(default="", max_length=500)),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="monitoring.finding",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=200, unique=True)),
                ("kind", models.CharField(max_length=40)),
                ("arguments", models.JSONField(default=dict)),
                ("once", models.BooleanField(default=False)),
                ("awaited", models.BooleanField(default=False)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("sent_at", models.DateTimeField(null=True)),
                ("lease", models.UUIDField(null=True)),
                ("lease_until", models.DateTimeField(db_index=True, null=True)),
                ("cancelled", models.BooleanField(default=False)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("progress", models.FloatField(default=0)),
                ("step", models.TextField(default="")),
                ("result", models.JSONField(null=True)),
                ("error", models.TextField(default="")),
                ("failures", models.IntegerField(default=0)),
                (
                    "cluster",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="monitoring.cluster",
                    ),
                ),
                (
                    "requested_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JobAttachment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sealed", monitoring.encryption.SealedField()),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachment",
                        to="monitoring.job",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Node",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("pods", models.IntegerField(null=True)),
                ("cpu_requested_m", models.BigIntegerField(null=True)),
                ("memory_requested_bytes", models.BigIntegerField(null=True)),
                ("gpus_requested", models.BigIntegerField(null=True)),
                ("cpu_limit_m", models.BigIntegerField(null=True)),
                ("memory_limit_bytes", models.BigIntegerField(null=True)),
                ("cpu_unbounded_pods", models.IntegerField(null=True)),
                ("memory_unbounded_pods", models.IntegerField(null=True)),
                ("measured_pods", models.IntegerField(null=True)),
                ("cpu_used_m", models.BigIntegerField(null=True)),
                ("memory_used_bytes", models.BigIntegerField(null=True)),
                ("pool", models.TextField()),
                ("zone", models.TextField(default="")),
                ("instance_type", models.TextField(default="")),
                ("ready", models.BooleanField(null=True)),
                ("cordoned", models.BooleanField(default=False)),
                ("draining", models.BooleanField(default=False)),
                ("virtual", models.BooleanField(default=False)),
                ("control_plane", models.BooleanField(default=False)),
                ("spot", models.BooleanField(default=False)),
                ("cpu_allocatable_m", models.BigIntegerField(null=True)),
                ("memory_allocatable_bytes", models.BigIntegerField(null=True)),
                ("gpus_allocatable", models.BigIntegerField(default=0)),
                ("pods_allocatable", models.BigIntegerField(null=True)),
                ("kubelet_version", models.TextField(default="")),
                ("labels", models.JSONField(default=dict)),
                ("taints", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(null=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OpenHour",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hour", models.IntegerField()),
                ("last_sample", models.BigIntegerField()),
                ("packed", models.BinaryField()),
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="monitoring.cluster"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pod",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("namespace", models.TextField()),
                ("node", models.TextField(default="")),
                ("workload_kind", models.TextField()),
                ("workload_name", models.TextField()),
                ("status", models.TextField()),
                ("holds_room", models.BooleanField()),
                ("restarts", models.BigIntegerField(default=0)),
                ("cpu_requested_m", models.BigIntegerField()),
                ("memory_requested_bytes", models.BigIntegerField()),
                ("gpus_requested", models.BigIntegerField()),
                ("request_note", models.TextField(default="")),
                ("cpu_limit_m", models.BigIntegerField(null=True)),
                ("memory_limit_bytes", models.BigIntegerField(null=True)),
                ("cpu_used_m", models.BigIntegerField(null=True)),
                ("memory_used_bytes", models.BigIntegerField(null=True)),
                ("created_at", models.DateTimeField(null=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Poll",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("seconds", models.FloatField()),
                ("error", models.TextField(default="")),
                ("nodes", models.IntegerField(null=True)),
                ("pods", models.IntegerField(null=True)),
                ("gaps", models.JSONField(default=dict)),
                ("note", models.TextField(default="")),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="polls",
                        to="monitoring.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ["-started_at"],
            },
        ),
        migrations.CreateModel(
            name="Pool",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("autoscaler", models.TextField(default="")),
                ("min_nodes", models.BigIntegerField(null=True)),
                ("max_nodes", models.BigIntegerField(null=True)),
                ("limits", models.JSONField(default=dict)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Runtime",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("namespace", models.TextField()),
                ("kind", models.TextField()),
                ("name", models.TextField()),
                (
                    "platform",
                    models.TextField(
                        choices=[
                            ("jupyterhub", "JupyterHub"),
                            ("kubeflow", "Kubeflow"),
                            ("posit", "Posit Workbench"),
                            ("spark", "Spark"),
                            ("cloud-pak", "Cloud Pak for Data"),
                            ("other", "Other"),
                        ]
                    ),
                ),
                ("category", models.TextField()),
                ("owner", models.TextField()),
                ("pods", models.JSONField()),
                ("started_at", models.DateTimeField(null=True)),
                ("cpu_requested_m", models.BigIntegerField()),
                ("memory_requested_bytes", models.BigIntegerField()),
                ("gpus", models.BigIntegerField()),
                ("cpu_used_m", models.BigIntegerField(null=True)),
                ("memory_used_bytes", models.BigIntegerField(null=True)),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("active", "Active"),
                            ("idle", "Idle"),
                            ("idle-by-usage", "Idle by usage"),
                            ("unknown", "Unknown"),
                        ]
                    ),
                ),
                (
                    "gpu_activity",
                    models.TextField(
                        choices=[
                            ("", "No GPU"),
                            ("busy", "GPU busy"),
                            ("idle", "GPU idle"),
                            ("unknown", "GPU activity unknown"),
                        ]
                    ),
                ),
                ("idle_since", models.DateTimeField(null=True)),
                ("idle_seconds", models.BigIntegerField(null=True)),
                ("warning_seconds", models.BigIntegerField()),
                ("limit_seconds", models.BigIntegerField()),
                ("seen_at", models.DateTimeField(null=True)),
                ("activity", models.BinaryField()),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runtimes",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=16)),
                ("sealed", monitoring.encryption.SealedField(default=b"")),
                ("read_at", models.DateTimeField(null=True)),
                ("error", models.TextField(default="")),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredInterim",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("after", models.DateTimeField()),
                ("packed", models.BinaryField()),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="interims",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredOomKill",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("namespace", models.TextField()),
                ("kind", models.TextField()),
                ("name", models.TextField()),
                ("container", models.TextField()),
                ("at", models.DateTimeField()),
                ("limit_bytes", models.BigIntegerField(null=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="oom_kills",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredSnapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("taken_at", models.DateTimeField()),
                ("packed", models.BinaryField()),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="snapshots",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredTrends",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("packed", models.BinaryField()),
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="monitoring.cluster"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Subscription",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("muted", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("told", models.JSONField(default=dict)),
                ("told_at", models.DateTimeField(null=True)),
                (
                    "channel",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subscriptions",
                        to="monitoring.channel",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subscriptions",
                        to="monitoring.alertrule",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subscriptions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tenant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(max_length=63)),
                ("contact", models.EmailField(blank=True, max_length=254)),
                (
                    "namespaces",
                    models.JSONField(blank=True, default=list, help_text="Names; * is a wildcard."),
                ),
                (
                    "selector",
                    models.CharField(
                        blank=True, help_text="A label selector over namespaces.", max_length=500
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tenants",
                        to="monitoring.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Namespace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("pods", models.IntegerField(null=True)),
                ("cpu_requested_m", models.BigIntegerField(null=True)),
                ("memory_requested_bytes", models.BigIntegerField(null=True)),
                ("gpus_requested", models.BigIntegerField(null=True)),
                ("cpu_limit_m", models.BigIntegerField(null=True)),
                ("memory_limit_bytes", models.BigIntegerField(null=True)),
                ("cpu_unbounded_pods", models.IntegerField(null=True)),
                ("memory_unbounded_pods", models.IntegerField(null=True)),
                ("measured_pods", models.IntegerField(null=True)),
                ("cpu_used_m", models.BigIntegerField(null=True)),
                ("memory_used_bytes", models.BigIntegerField(null=True)),
                ("labels", models.JSONField(default=dict)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="monitoring.cluster",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="members",
                        to="monitoring.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GroupRole",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("group", models.CharField(max_length=255)),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("editor", "Editor"), ("admin", "Admin")],
                        max_length=16,
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="monitoring.cluster",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="monitoring.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("editor", "Editor"), ("admin", "Admin")],
                        default="viewer",
                        max_length=16,
                    ),
                ),
                ("group", models.CharField(default="", max_length=255)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="monitoring.cluster",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="monitoring.tenant",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="alertrule",
            name="tenant",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="alert_rules",
                to="monitoring.tenant",
            ),
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=100)),
                ("prefix", models.CharField(max_length=12)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("can_write", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UsageSample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("minute", models.BigIntegerField()),
                ("read_at", models.DateTimeField(null=True)),
                ("folded", models.BooleanField(default=False)),
                ("nodes", models.BinaryField()),
                ("packed", models.BinaryField()),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="usage_samples",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UsageSeries",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("level", models.TextField()),
                ("namespace", models.TextField()),
                ("kind", models.TextField()),
                ("name", models.TextField()),
                ("container", models.TextField()),
                ("added_at", models.DateTimeField()),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="usage_series",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UsageDay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.IntegerField()),
                ("packed", models.BinaryField()),
                (
                    "series",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="days",
                        to="monitoring.usageseries",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Workload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("pods", models.IntegerField(null=True)),
                ("cpu_requested_m", models.BigIntegerField(null=True)),
                ("memory_requested_bytes", models.BigIntegerField(null=True)),
                ("gpus_requested", models.BigIntegerField(null=True)),
                ("cpu_limit_m", models.BigIntegerField(null=True)),
                ("memory_limit_bytes", models.BigIntegerField(null=True)),
                ("cpu_unbounded_pods", models.IntegerField(null=True)),
                ("memory_unbounded_pods", models.IntegerField(null=True)),
                ("measured_pods", models.IntegerField(null=True)),
                ("cpu_used_m", models.BigIntegerField(null=True)),
                ("memory_used_bytes", models.BigIntegerField(null=True)),
                ("namespace", models.TextField()),
                ("kind", models.TextField()),
                ("replicas", models.BigIntegerField(null=True)),
                ("ready_pods", models.IntegerField(default=0)),
                ("release", models.TextField(default="")),
                ("operator", models.TextField(default="")),
                ("created_at", models.DateTimeField(null=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="monitoring.cluster",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(
                condition=models.Q(("oidc_identity", ""), _negated=True),
                fields=("oidc_identity",),
                name="user_identity",
            ),
        ),
        migrations.AddConstraint(
            model_name="checkrun",
            constraint=models.UniqueConstraint(fields=("cluster", "check_name"), name="check_run_name"),
        ),
        migrations.AddIndex(
            model_name="container",
            index=models.Index(
                fields=["cluster", "namespace", "workload_name"], name="monitoring__cluster_cda38b_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                fields=["cluster", "resolved_at", "check_name", "severity", "snoozed_until"],
                name="monitoring__cluster_d3c272_idx",
            ),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(
                fields=("cluster", "check_name", "namespace", "kind", "name", "aspect"),
                name="finding_identity",
            ),
        ),
        migrations.AddIndex(
            model_name="node",
            index=models.Index(fields=["cluster", "name"], name="monitoring__cluster_9a6d47_idx"),
        ),
        migrations.AddIndex(
            model_name="pod",
            index=models.Index(
                fields=["cluster", "namespace", "workload_name"], name="monitoring__cluster_0c923d_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="pod",
            index=models.Index(fields=["cluster", "node"], name="monitoring__cluster_6aa419_idx"),
        ),
        migrations.AddIndex(
            model_name="poll",
            index=models.Index(fields=["cluster", "started_at"], name="monitoring__cluster_4f9d26_idx"),
        ),
        migrations.AddIndex(
            model_name="pool",
            index=models.Index(fields=["cluster", "name"], name="monitoring__cluster_3a2dbc_idx"),
        ),
        migrations.AddConstraint(
            model_name="runtime",
            constraint=models.UniqueConstraint(
                fields=("cluster", "namespace", "kind", "name"), name="runtime_identity"
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(fields=("cluster", "kind"), name="source_kind"),
        ),
        migrations.AddConstraint(
            model_name="storedinterim",
            constraint=models.UniqueConstraint(fields=("cluster", "after"), name="interim_key"),
        ),
        migrations.AddConstraint(
            model_name="storedoomkill",
            constraint=models.UniqueConstraint(
                fields=("cluster", "namespace", "kind", "name", "container", "at"), name="oom_kill_key"
            ),
        ),
        migrations.AddIndex(
            model_name="storedsnapshot",
            index=models.Index(fields=["cluster", "taken_at"], name="monitoring__cluster_2fff43_idx"),
        ),
        migrations.AddConstraint(
            model_name="subscription",
            constraint=models.UniqueConstraint(fields=("rule", "user"), name="subscription_of_user"),
        ),
        migrations.AddConstraint(
            model_name="subscription",
            constraint=models.UniqueConstraint(fields=("rule", "channel"), name="subscription_of_channel"),
        ),
        migrations.AddConstraint(
            model_name="subscription",
            constraint=models.UniqueConstraint(
                condition=models.Q(("rule", None)), fields=("user",), name="own_digest"
            ),
        ),
        migrations.AddConstraint(
            model_name="tenant",
            constraint=models.UniqueConstraint(fields=("cluster", "name"), name="tenant_name"),
        ),
        migrations.AddIndex(
            model_name="namespace",
            index=models.Index(fields=["cluster", "name"], name="monitoring__cluster_a097df_idx"),
        ),
        migrations.AddConstraint(
            model_name="usagesample",
            constraint=models.UniqueConstraint(fields=("cluster", "minute"), name="usage_sample_minute"),
        ),
        migrations.AddConstraint(
            model_name="usageseries",
            constraint=models.UniqueConstraint(
                fields=("cluster", "level", "namespace", "kind", "name", "container"), name="usage_series_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="usageday",
            constraint=models.UniqueConstraint(fields=("series", "day"), name="usage_day_key"),
        ),
        migrations.AddIndex(
            model_name="workload",
            index=models.Index(
                fields=["cluster", "namespace", "name"], name="monitoring__cluster_d67cd0_idx"
            ),
        ),
    ]
