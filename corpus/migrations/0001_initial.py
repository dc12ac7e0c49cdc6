import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Corpus",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                ("simulated", models.BooleanField(default=False)),
                ("blind_rating", models.BooleanField(default=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Phone",
            fields=[
                ("symbol", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("vowel", models.BooleanField()),
                ("voiced", models.BooleanField()),
                ("place", models.CharField(blank=True, max_length=24)),
                ("manner", models.CharField(blank=True, max_length=24)),
                ("height", models.CharField(blank=True, max_length=24)),
                ("backness", models.CharField(blank=True, max_length=24)),
                ("rounded", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Speaker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(max_length=100)),
                ("uid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("consent", models.BooleanField(default=False)),
                ("is_reference", models.BooleanField(default=False)),
                ("listed", models.JSONField(blank=True, default=dict)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="speakers", to="corpus.corpus"
                    ),
                ),
                (
                    "therapists",
                    models.ManyToManyField(blank=True, related_name="patients", to=settings.AUTH_USER_MODEL),
                ),
            ],
            options={
                "ordering": ["code"],
            },
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("date", models.DateField(blank=True, null=True)),
                ("setup", models.JSONField(blank=True, default=dict)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "speaker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sessions", to="corpus.speaker"
                    ),
                ),
            ],
            options={
                "ordering": [models.OrderBy(models.F("date"), nulls_last=True), "name"],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=40)),
                ("title", models.CharField(max_length=100)),
                ("arguments", models.JSONField(default=dict)),
                ("queue", models.CharField(blank=True, max_length=8)),
                ("priority", models.SmallIntegerField(default=0)),
                ("lock", models.CharField(blank=True, max_length=80)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("progress", models.FloatField(default=0)),
                ("message", models.TextField(blank=True)),
                ("result", models.JSONField(null=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("due", models.DateTimeField(default=django.utils.timezone.now)),
                ("started", models.DateTimeField(null=True)),
                ("finished", models.DateTimeField(null=True)),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="corpus.corpus"
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="children", to="corpus.job"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="jobs",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "speaker",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="corpus.speaker"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AuditEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("who", models.CharField(max_length=150)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("viewed", "Viewed"),
                            ("changed", "Changed"),
                            ("exported", "Exported"),
                            ("erased", "Erased"),
                        ],
                        max_length=10,
                    ),
                ),
                ("what", models.CharField(max_length=200)),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="audit_events", to="corpus.corpus"
                    ),
                ),
                (
                    "speaker",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="audit_events",
                        to="corpus.speaker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SpeakerFact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=100)),
                ("text", models.TextField()),
                ("number", models.FloatField(null=True)),
                (
                    "speaker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="facts", to="corpus.speaker"
                    ),
                ),
            ],
            options={
                "ordering": ["key"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Utterance",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("prompt", models.TextField(blank=True)),
                ("prompt_key", models.TextField(blank=True)),
                ("recorded_at", models.DateTimeField(blank=True, null=True)),
                ("duration", models.FloatField(default=0)),
                ("trim_start", models.FloatField(blank=True, null=True)),
                ("trim_end", models.FloatField(blank=True, null=True)),
                ("masks", models.JSONField(blank=True, default=list)),
                ("warnings", models.JSONField(blank=True, default=list)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "Not reviewed"),
                            ("valid", "Valid"),
                            ("mispronounced", "Mispronounced"),
                            ("bad-recording", "Badly recorded"),
                            ("disputed", "Raters disagree"),
                        ],
                        max_length=16,
                    ),
                ),
                ("revision", models.PositiveIntegerField(default=0)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="utterances", to="corpus.session"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tier",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("position", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[("interval", "interval"), ("point", "point")], default="interval", max_length=8
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("words", "Words"), ("phones", "Phones"), ("other", "Other")],
                        default="other",
                        max_length=8,
                    ),
                ),
                ("alphabet", models.CharField(default="ipa", max_length=12)),
                ("doubt", models.TextField(blank=True)),
                (
                    "utterance",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tiers", to="corpus.utterance"
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="Stream",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("audio", "Audio"),
                            ("ultrasound", "Ultrasound"),
                            ("ema", "Ema"),
                            ("contour", "Contour"),
                        ],
                        max_length=12,
                    ),
                ),
                ("format", models.CharField(max_length=32)),
                ("paths", models.JSONField()),
                ("channels", models.JSONField(default=list)),
                ("frames", models.PositiveBigIntegerField()),
                ("rate", models.FloatField()),
                ("start", models.FloatField()),
                ("stamps", models.BinaryField(null=True)),
                ("offset", models.FloatField(default=0)),
                ("meta", models.JSONField(default=dict)),
                (
                    "utterance",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="streams", to="corpus.utterance"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("path", models.CharField(max_length=200)),
                ("sha256", models.CharField(max_length=64)),
                ("size", models.PositiveBigIntegerField()),
                (
                    "speaker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="corpus.speaker"
                    ),
                ),
                (
                    "utterance",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="corpus.utterance",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.FloatField()),
                ("end", models.FloatField()),
                ("text", models.TextField()),
                ("by_machine", models.BooleanField(default=False)),
                (
                    "role",
                    models.CharField(
                        choices=[("words", "Words"), ("phones", "Phones"), ("other", "Other")], max_length=8
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                (
                    "word_position",
                    models.CharField(
                        blank=True,
                        choices=[("initial", "Initial"), ("medial", "Medial"), ("final", "Final"), ("only", "Only")],
                        max_length=8,
                    ),
                ),
                ("spelling", models.CharField(blank=True, max_length=100)),
                ("previous_phone", models.CharField(blank=True, max_length=32)),
                ("next_phone", models.CharField(blank=True, max_length=32)),
                (
                    "next",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="corpus.label",
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="corpus.label",
                    ),
                ),
                (
                    "word",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="phones",
                        to="corpus.label",
                    ),
                ),
                (
                    "phone",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="labels",
                        to="corpus.phone",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="corpus.session",
                    ),
                ),
                (
                    "tier",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="corpus.tier",
                    ),
                ),
                (
                    "utterance",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="labels", to="corpus.utterance"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("owner", "Owner"),
                            ("therapist", "Therapist"),
                            ("annotator", "Annotator"),
                            ("researcher", "Researcher"),
                        ],
                        max_length=12,
                    ),
                ),
                ("may_watch", models.BooleanField(default=False)),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="corpus.corpus"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("corpus", "user"), name="one_role_a_corpus")],
            },
        ),
        migrations.CreateModel(
            name="SessionFact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=100)),
                ("text", models.TextField()),
                ("number", models.FloatField(null=True)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="facts", to="corpus.session"
                    ),
                ),
            ],
            options={
                "ordering": ["key"],
                "abstract": False,
                "constraints": [models.UniqueConstraint(fields=("session", "key"), name="one_fact_a_session")],
            },
        ),
        migrations.AddConstraint(
            model_name="speaker",
            constraint=models.UniqueConstraint(fields=("corpus", "code"), name="speaker_code_in_corpus"),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(fields=("speaker", "name"), name="session_name_in_speaker"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "queue"], name="job_state"),
        ),
        migrations.AddConstraint(
            model_name="speakerfact",
            constraint=models.UniqueConstraint(fields=("speaker", "key"), name="one_fact_a_speaker"),
        ),
        migrations.AddConstraint(
            model_name="utterance",
            constraint=models.UniqueConstraint(fields=("session", "name"), name="take_name_in_session"),
        ),
        migrations.AddIndex(
            model_name="tier",
            index=models.Index(fields=["name", "utterance"], name="tier_name"),
        ),
        migrations.AddConstraint(
            model_name="tier",
            constraint=models.UniqueConstraint(
                condition=models.Q(("role", "other"), _negated=True),
                fields=("utterance", "role"),
                name="one_tier_a_role",
            ),
        ),
        migrations.AddConstraint(
            model_name="stream",
            constraint=models.UniqueConstraint(fields=("utterance", "kind"), name="one_stream_a_kind"),
        ),
        migrations.AddIndex(
            model_name="label",
            index=models.Index(fields=["tier", "position"], name="label_in_tier"),
        ),
        migrations.AddIndex(
            model_name="label",
            index=models.Index(
                fields=[
                    "session",
                    "role",
                    "phone",
                    "next_phone",
                    "previous_phone",
                    "word_position",
                    "spelling",
                    "start",
                    "end",
                    "utterance",
                    "word",
                    "id",
                ],
                name="label_search",
            ),
        ),
    ]
