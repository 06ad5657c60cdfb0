import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
import uuid
import workflow.models.rules
import workflow.protocol.phases
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Contract',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('revision', models.PositiveIntegerField()),
                ('digest', models.TextField()),
                ('base', models.TextField()),
                ('content', models.JSONField()),
                ('created_at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
            ],
        ),
        migrations.CreateModel(
            name='Node',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('name', models.TextField()),
                ('code_hash', models.TextField(blank=True, null=True, unique=True)),
                ('code_expires_at', models.DateTimeField(blank=True, null=True)),
                ('token_hash', models.TextField(blank=True, null=True, unique=True)),
                ('report', models.JSONField(blank=True, null=True)),
                ('report_digest', models.TextField(blank=True, null=True)),
                ('last_seen_at', models.DateTimeField(blank=True, null=True)),
                ('revoked_at', models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Project',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField(unique=True)),
            ],
        ),
        migrations.CreateModel(
            name='Task',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
                ('version', models.PositiveIntegerField(default=1)),
                ('title', models.TextField()),
                ('labels', models.JSONField(blank=True, default=list)),
                ('goal', models.TextField()),
                ('terms', models.JSONField()),
                ('plan_name', models.TextField(blank=True)),
                ('status', models.TextField(choices=[('todo', 'todo'), ('in_progress', 'in_progress'), ('blocked', 'blocked'), ('done', 'done')], default=workflow.protocol.phases.Status['TODO'])),
                ('phase', models.TextField(blank=True, choices=[('ready', 'ready'), ('queued', 'queued'), ('claimed', 'claimed'), ('preparing', 'preparing'), ('running', 'running'), ('awaiting_verification', 'awaiting_verification'), ('verifying', 'verifying'), ('changes_requested', 'changes_requested'), ('done', 'done'), ('blocked', 'blocked'), ('cancelled', 'cancelled')], null=True)),
                ('blocker_reason', models.TextField(blank=True, choices=[('attempts_exhausted', 'attempts_exhausted'), ('no_change', 'no_change'), ('missing_result', 'missing_result'), ('needs_input', 'needs_input'), ('agent_failed', 'agent_failed'), ('agent_idle', 'agent_idle'), ('deadline_exceeded', 'deadline_exceeded'), ('budget_exceeded', 'budget_exceeded'), ('quota_exhausted', 'quota_exhausted'), ('provider_unavailable', 'provider_unavailable'), ('not_logged_in', 'not_logged_in'), ('policy_denied', 'policy_denied'), ('policy_changed', 'policy_changed'), ('preparation_failed', 'preparation_failed'), ('missing_tool', 'missing_tool'), ('missing_mcp', 'missing_mcp'), ('missing_evidence', 'missing_evidence'), ('verifier_failed', 'verifier_failed'), ('invalid_verdict', 'invalid_verdict'), ('candidate_modified', 'candidate_modified'), ('lease_expired', 'lease_expired'), ('interrupted', 'interrupted'), ('authorization_lost', 'authorization_lost'), ('node_unavailable', 'node_unavailable'), ('disk_full', 'disk_full'), ('settlement_failed', 'settlement_failed'), ('dependency_unmet', 'dependency_unmet'), ('dependency_conflict', 'dependency_conflict')], null=True)),
                ('blocker_detail', models.TextField(blank=True)),
                ('blocker_next_step', models.TextField(blank=True)),
                ('review_summary', models.TextField(blank=True, null=True)),
                ('branch', models.TextField(blank=True, null=True)),
                ('merge', models.JSONField(blank=True, null=True)),
                ('notes', models.JSONField(blank=True, default=list)),
                ('history_length', models.PositiveIntegerField(default=0)),
                ('last_event_at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
                ('workspace', models.TextField(blank=True, null=True)),
                ('base', models.TextField(blank=True, null=True)),
                ('pinned_base', models.TextField(blank=True, null=True)),
                ('handover', models.TextField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Attempt',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('purpose', models.TextField(choices=[('work', 'work'), ('verify', 'verify')])),
                ('number', models.PositiveIntegerField()),
                ('fence', models.PositiveIntegerField()),
                ('runtime', models.TextField(blank=True, null=True)),
                ('account', models.TextField(blank=True, null=True)),
                ('automatic_retries', models.PositiveIntegerField(default=0)),
                ('due_at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
                ('claim_key', models.UUIDField(blank=True, null=True, unique=True)),
                ('claimed_at', models.DateTimeField(blank=True, null=True)),
                ('lease_expires_at', models.DateTimeField(blank=True, null=True)),
                ('deadline_at', models.DateTimeField(blank=True, null=True)),
                ('sequence', models.PositiveIntegerField(default=0)),
                ('sandbox', models.TextField(blank=True, choices=[('bubblewrap', 'bubblewrap'), ('seatbelt', 'seatbelt'), ('none', 'none')], null=True)),
                ('session_id', models.TextField(blank=True, null=True)),
                ('agent_exited_at', models.DateTimeField(blank=True, null=True)),
                ('run', models.JSONField(blank=True, null=True)),
                ('commit', models.TextField(blank=True, null=True)),
                ('summary', models.TextField(blank=True)),
                ('diff_sizes', models.JSONField(blank=True, default=dict)),
                ('ended_at', models.DateTimeField(blank=True, null=True)),
                ('ending', models.JSONField(blank=True, null=True)),
                ('settlement_tries', models.PositiveIntegerField(default=0)),
                ('outcome', models.TextField(blank=True, choices=[('candidate', 'candidate'), ('verdict', 'verdict'), ('cancelled', 'cancelled'), ('superseded', 'superseded'), ('attempts_exhausted', 'attempts_exhausted'), ('no_change', 'no_change'), ('missing_result', 'missing_result'), ('needs_input', 'needs_input'), ('agent_failed', 'agent_failed'), ('agent_idle', 'agent_idle'), ('deadline_exceeded', 'deadline_exceeded'), ('budget_exceeded', 'budget_exceeded'), ('quota_exhausted', 'quota_exhausted'), ('provider_unavailable', 'provider_unavailable'), ('not_logged_in', 'not_logged_in'), ('policy_denied', 'policy_denied'), ('policy_changed', 'policy_changed'), ('preparation_failed', 'preparation_failed'), ('missing_tool', 'missing_tool'), ('missing_mcp', 'missing_mcp'), ('missing_evidence', 'missing_evidence'), ('verifier_failed', 'verifier_failed'), ('invalid_verdict', 'invalid_verdict'), ('candidate_modified', 'candidate_modified'), ('lease_expired', 'lease_expired'), ('interrupted', 'interrupted'), ('authorization_lost', 'authorization_lost'), ('node_unavailable', 'node_unavailable'), ('disk_full', 'disk_full'), ('settlement_failed', 'settlement_failed'), ('dependency_unmet', 'dependency_unmet'), ('dependency_conflict', 'dependency_conflict')], null=True)),
                ('detail', models.TextField(blank=True)),
                ('counts', models.BooleanField(default=False)),
                ('quota_rescued', models.BooleanField(default=False)),
                ('completed_at', models.DateTimeField(blank=True, null=True)),
                ('excerpts_kept', models.BooleanField(default=True)),
                ('judges', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.attempt')),
                ('contract', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='attempts', to='workflow.contract')),
                ('node', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='attempts', to='workflow.node')),
            ],
        ),
        migrations.CreateModel(
            name='LoginLink',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('secret_hash', models.TextField(unique=True)),
                ('expires_at', models.DateTimeField()),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Profile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('version', models.PositiveIntegerField()),
                ('content', models.JSONField()),
                ('created_at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='profiles', to='workflow.project')),
            ],
        ),
        migrations.CreateModel(
            name='Plan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='plans', to='workflow.project')),
            ],
        ),
        migrations.AddField(
            model_name='node',
            name='projects',
            field=models.ManyToManyField(related_name='nodes', to='workflow.project'),
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.TextField(choices=[('viewer', 'viewer'), ('operator', 'operator'), ('owner', 'owner')])),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to='workflow.project')),
            ],
        ),
        migrations.CreateModel(
            name='ApiToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('secret_hash', models.TextField(unique=True)),
                ('role', models.TextField(choices=[('viewer', 'viewer'), ('operator', 'operator'), ('owner', 'owner')])),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('expires_at', models.DateTimeField(blank=True, null=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='api_tokens', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workflow.project')),
            ],
        ),
        migrations.CreateModel(
            name='Receipt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.TextField()),
                ('envelope', models.JSONField()),
                ('created_at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
                ('attempt', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.attempt')),
            ],
        ),
        migrations.CreateModel(
            name='TaskWords',
            fields=[
                ('task', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='words', serialize=False, to='workflow.task')),
                ('vector', django.contrib.postgres.search.SearchVectorField()),
            ],
            options={
                'verbose_name_plural': 'task words',
            },
        ),
        migrations.AddField(
            model_name='task',
            name='active_attempt',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.attempt'),
        ),
        migrations.AddField(
            model_name='task',
            name='candidate',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.attempt'),
        ),
        migrations.AddField(
            model_name='task',
            name='contract',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.contract'),
        ),
        migrations.AddField(
            model_name='task',
            name='created_by',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='task',
            name='dispatched_by',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='task',
            name='node',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.node'),
        ),
        migrations.AddField(
            model_name='task',
            name='parents',
            field=models.ManyToManyField(blank=True, related_name='dependents', to='workflow.task'),
        ),
        migrations.AddField(
            model_name='task',
            name='plan',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='workflow.plan'),
        ),
        migrations.AddField(
            model_name='task',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='workflow.project'),
        ),
        migrations.AddField(
            model_name='task',
            name='receipt',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.receipt'),
        ),
        migrations.AddField(
            model_name='task',
            name='verifier',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.profile'),
        ),
        migrations.AddField(
            model_name='task',
            name='worker',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.profile'),
        ),
        migrations.AddField(
            model_name='receipt',
            name='task',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.task'),
        ),
        migrations.CreateModel(
            name='NodeJob',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('kind', models.TextField()),
                ('spec', models.JSONField()),
                ('due_at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
                ('tries', models.PositiveIntegerField(default=0)),
                ('node', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='jobs', to='workflow.node')),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='node_jobs', to='workflow.task')),
            ],
        ),
        migrations.CreateModel(
            name='HistoryEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sequence', models.PositiveIntegerField()),
                ('at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
                ('kind', models.TextField()),
                ('phase', models.TextField(blank=True, choices=[('ready', 'ready'), ('queued', 'queued'), ('claimed', 'claimed'), ('preparing', 'preparing'), ('running', 'running'), ('awaiting_verification', 'awaiting_verification'), ('verifying', 'verifying'), ('changes_requested', 'changes_requested'), ('done', 'done'), ('blocked', 'blocked'), ('cancelled', 'cancelled')], null=True)),
                ('status', models.TextField(choices=[('todo', 'todo'), ('in_progress', 'in_progress'), ('blocked', 'blocked'), ('done', 'done')])),
                ('at_rest', models.BooleanField()),
                ('actor', models.TextField()),
                ('detail', models.TextField(blank=True)),
                ('attempt', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.attempt')),
                ('task', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='history', to='workflow.task')),
            ],
            options={
                'verbose_name_plural': 'history entries',
            },
        ),
        migrations.AddField(
            model_name='contract',
            name='task',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='contracts', to='workflow.task'),
        ),
        migrations.CreateModel(
            name='AttemptEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sequence', models.PositiveIntegerField()),
                ('at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
                ('kind', models.TextField()),
                ('digest', models.TextField()),
                ('late', models.BooleanField()),
                ('stream', models.TextField(blank=True)),
                ('text', models.TextField(blank=True)),
                ('attempt', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='events', to='workflow.attempt')),
                ('task', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='workflow.task')),
            ],
        ),
        migrations.AddField(
            model_name='attempt',
            name='task',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='attempts', to='workflow.task'),
        ),
        migrations.CreateModel(
            name='Announcement',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('sequence', models.PositiveIntegerField()),
                ('payload', models.JSONField()),
                ('task', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='announcements', to='workflow.task')),
            ],
        ),
        migrations.CreateModel(
            name='TaskTally',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.TextField(choices=[('todo', 'todo'), ('in_progress', 'in_progress'), ('blocked', 'blocked'), ('done', 'done')])),
                ('phase', models.TextField(blank=True, choices=[('ready', 'ready'), ('queued', 'queued'), ('claimed', 'claimed'), ('preparing', 'preparing'), ('running', 'running'), ('awaiting_verification', 'awaiting_verification'), ('verifying', 'verifying'), ('changes_requested', 'changes_requested'), ('done', 'done'), ('blocked', 'blocked'), ('cancelled', 'cancelled')])),
                ('writer', models.IntegerField()),
                ('tasks', models.BigIntegerField()),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='tallies', to='workflow.project')),
            ],
            options={
                'verbose_name_plural': 'task tallies',
            },
        ),
        migrations.CreateModel(
            name='Webhook',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.TextField(choices=[('signed', 'signed'), ('apprise', 'apprise')])),
                ('url', models.TextField()),
                ('secret', models.TextField()),
                ('created_at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='webhooks', to='workflow.project')),
            ],
        ),
        migrations.CreateModel(
            name='Delivery',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('due_at', models.DateTimeField(blank=True, db_default=workflow.models.rules.Clock(), null=True)),
                ('delivered_at', models.DateTimeField(blank=True, null=True)),
                ('log', models.JSONField(blank=True, default=list)),
                ('announcement', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='deliveries', to='workflow.announcement')),
                ('webhook', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='deliveries', to='workflow.webhook')),
            ],
            options={
                'verbose_name_plural': 'deliveries',
            },
        ),
        migrations.CreateModel(
            name='DiffFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('against', models.TextField()),
                ('position', models.PositiveIntegerField()),
                ('path', models.TextField()),
                ('old_path', models.TextField(blank=True, null=True)),
                ('status', models.TextField()),
                ('added', models.PositiveIntegerField()),
                ('removed', models.PositiveIntegerField()),
                ('guarded', models.BooleanField()),
                ('patch', models.TextField(blank=True)),
                ('cut', models.BooleanField()),
                ('attempt', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='diff_files', to='workflow.attempt')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('attempt', 'against', 'position'), name='diff_is_numbered')],
            },
        ),
        migrations.CreateModel(
            name='IdempotencyKey',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.TextField()),
                ('request_digest', models.TextField()),
                ('created_id', models.BigIntegerField(null=True)),
                ('created_at', models.DateTimeField(db_default=workflow.models.rules.Clock())),
                ('user', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('user', 'key'), name='one_use_per_key')],
            },
        ),
        migrations.CreateModel(
            name='AccountPause',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('runtime', models.TextField()),
                ('account', models.TextField()),
                ('until', models.DateTimeField()),
                ('node', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='pauses', to='workflow.node')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('node', 'runtime', 'account'), name='one_pause_per_account')],
            },
        ),
        migrations.AddConstraint(
            model_name='profile',
            constraint=models.UniqueConstraint(fields=('project', 'name', 'version'), name='one_profile_per_version'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='profile',
            trigger=pgtrigger.compiler.Trigger(name='immutable', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;", hash='b4262ae908bae800ecbfe59dd2c5245ab56cdbc1', operation='UPDATE OR DELETE', pgid='pgtrigger_immutable_84469', table='workflow_profile', when='BEFORE')),
        ),
        migrations.AddIndex(
            model_name='node',
            index=django.contrib.postgres.indexes.GinIndex(fastupdate=False, fields=['report'], name='nodes_by_report', opclasses=['jsonb_path_ops']),
        ),
        migrations.AddConstraint(
            model_name='node',
            constraint=models.UniqueConstraint(condition=models.Q(('revoked_at', None)), fields=('name',), name='one_node_per_name'),
        ),
        migrations.AddConstraint(
            model_name='membership',
            constraint=models.UniqueConstraint(fields=('user', 'project'), name='one_role_per_project'),
        ),
        migrations.AddIndex(
            model_name='taskwords',
            index=django.contrib.postgres.indexes.GinIndex(fields=['vector'], name='tasks_by_word'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['project', '-id'], name='tasks_newest'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['project', 'status', '-id'], name='tasks_by_status'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['project', 'phase', '-id'], name='tasks_by_phase'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['project', 'workspace', '-id'], name='tasks_by_workspace'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(models.F('project'), models.Func(output_field=models.TextField(), template="(CASE\n        WHEN phase = 'cancelled' THEN 'finished'\n        WHEN status = 'blocked' OR phase = 'changes_requested' OR merge ->> 'state' = 'failed'\n            THEN 'needs_you'\n        WHEN status = 'todo' OR phase = 'queued' THEN 'queued'\n        WHEN status = 'done' THEN 'finished'\n        ELSE 'running' END)"), models.F('last_event_at'), models.F('id'), name='tasks_by_group'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(condition=models.Q(('node__isnull', False), ('phase', 'ready')), fields=['id'], name='tasks_waiting'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=django.contrib.postgres.indexes.GinIndex(fields=['labels'], name='tasks_by_label', opclasses=['jsonb_path_ops']),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('phase', None), ('status__in', ['todo', 'in_progress', 'blocked', 'done'])), models.Q(('phase', 'ready'), ('status', 'todo')), models.Q(('phase', 'queued'), ('status', 'in_progress')), models.Q(('phase', 'claimed'), ('status', 'in_progress')), models.Q(('phase', 'preparing'), ('status', 'in_progress')), models.Q(('phase', 'running'), ('status', 'in_progress')), models.Q(('phase', 'awaiting_verification'), ('status', 'in_progress')), models.Q(('phase', 'verifying'), ('status', 'in_progress')), models.Q(('phase', 'changes_requested'), ('status', 'in_progress')), models.Q(('phase', 'done'), ('status', 'done')), models.Q(('phase', 'blocked'), ('status', 'blocked')), models.Q(('phase', 'cancelled'), ('status', 'blocked')), _connector='OR'), name='status_follows_phase'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('phase', None), ('terms__criteria', [])), models.Q(('phase__isnull', False), models.Q(('terms__criteria', []), _negated=True)), _connector='OR'), name='criteria_make_a_phase'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('phase', 'done'), ('receipt__isnull', False)), models.Q(models.Q(('phase', 'done'), _negated=True), ('receipt', None)), _connector='OR'), name='done_has_a_receipt'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('blocker_reason__isnull', False), ('phase', 'blocked')), models.Q(models.Q(('phase', 'blocked'), _negated=True), ('blocker_reason', None)), _connector='OR'), name='blocked_has_a_reason'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='task',
            trigger=pgtrigger.compiler.Trigger(name='final_is_final', sql=pgtrigger.compiler.UpsertTriggerSql(condition="WHEN (OLD.phase IN ('done', 'cancelled') AND (OLD.phase, OLD.receipt_id, OLD.contract_id, OLD.candidate_id, OLD.goal, OLD.terms) IS DISTINCT FROM (NEW.phase, NEW.receipt_id, NEW.contract_id, NEW.candidate_id, NEW.goal, NEW.terms))", func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;", hash='58f8829f4d310e68cd24d6937108e8c773e6def0', operation='UPDATE', pgid='pgtrigger_final_is_final_55749', table='workflow_task', when='BEFORE')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='task',
            trigger=pgtrigger.compiler.Trigger(name='never_plain_again', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (OLD.phase IS NOT NULL AND NEW.phase IS NULL)', func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;", hash='3d6eb2c0b84d4726ecbc15e4ec848bbac4e17d9c', operation='UPDATE', pgid='pgtrigger_never_plain_again_b747f', table='workflow_task', when='BEFORE')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='task',
            trigger=pgtrigger.compiler.Trigger(name='receipt_is_its_own', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.receipt_id IS NOT NULL)', func="\n                    IF NEW.id IS DISTINCT FROM\n                        (SELECT task_id FROM workflow_receipt WHERE id = NEW.receipt_id)\n                    THEN RAISE EXCEPTION 'The receipt is not that of task %', NEW.id; END IF;\n                    RETURN NEW;\n                ", hash='ba642c624ad9a6b20c6dfaa62bfec145eef66a08', operation='INSERT OR UPDATE', pgid='pgtrigger_receipt_is_its_own_6ddd6', table='workflow_task', when='BEFORE')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='task',
            trigger=pgtrigger.compiler.Trigger(name='tallied', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO workflow_tasktally AS tally (project_id, status, phase, writer, tasks)\n    SELECT project_id, status, coalesce(phase, ''), pg_backend_pid(), tasks\n    FROM (VALUES (OLD.project_id, OLD.status, OLD.phase, -1), (NEW.project_id, NEW.status, NEW.phase, 1))\n        AS change (project_id, status, phase, tasks)\n    WHERE status IS NOT NULL\n    ON CONFLICT (project_id, status, phase, writer) DO UPDATE SET tasks = tally.tasks + excluded.tasks;\n    RETURN NULL;\n", hash='57e156a21401a95657abd3bd0bca5d6b9928786e', operation='INSERT OR DELETE', pgid='pgtrigger_tallied_584b8', table='workflow_task', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='task',
            trigger=pgtrigger.compiler.Trigger(name='tallied_anew', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN ((OLD.project_id, OLD.status, OLD.phase) IS DISTINCT FROM (NEW.project_id, NEW.status, NEW.phase))', func="\n    INSERT INTO workflow_tasktally AS tally (project_id, status, phase, writer, tasks)\n    SELECT project_id, status, coalesce(phase, ''), pg_backend_pid(), tasks\n    FROM (VALUES (OLD.project_id, OLD.status, OLD.phase, -1), (NEW.project_id, NEW.status, NEW.phase, 1))\n        AS change (project_id, status, phase, tasks)\n    WHERE status IS NOT NULL\n    ON CONFLICT (project_id, status, phase, writer) DO UPDATE SET tasks = tally.tasks + excluded.tasks;\n    RETURN NULL;\n", hash='9d28e52e728856e6b18cb3165564eddaa7682b3d', operation='UPDATE', pgid='pgtrigger_tallied_anew_4f26a', table='workflow_task', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='receipt',
            trigger=pgtrigger.compiler.Trigger(name='immutable', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;", hash='a569bfe33c55f2309b20672ec36ff3ba13dc7286', operation='UPDATE OR DELETE', pgid='pgtrigger_immutable_317e3', table='workflow_receipt', when='BEFORE')),
        ),
        migrations.AddIndex(
            model_name='nodejob',
            index=models.Index(fields=['node', 'due_at'], name='jobs_owed'),
        ),
        migrations.AddConstraint(
            model_name='historyentry',
            constraint=models.UniqueConstraint(fields=('task', 'sequence'), name='history_is_numbered'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='historyentry',
            trigger=pgtrigger.compiler.Trigger(name='immutable', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;", hash='69b7cd60de43fa18fc57f0a9fc2c3b87eeed94ef', operation='UPDATE OR DELETE', pgid='pgtrigger_immutable_7fef6', table='workflow_historyentry', when='BEFORE')),
        ),
        migrations.AddConstraint(
            model_name='contract',
            constraint=models.UniqueConstraint(fields=('task', 'revision'), name='one_contract_per_revision'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='contract',
            trigger=pgtrigger.compiler.Trigger(name='immutable', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;", hash='a316a7f0cbddc16c7754a84b15d09a8fa04f6351', operation='UPDATE OR DELETE', pgid='pgtrigger_immutable_80242', table='workflow_contract', when='BEFORE')),
        ),
        migrations.AddIndex(
            model_name='attemptevent',
            index=models.Index(condition=models.Q(('kind', 'log')), fields=['task', 'id'], name='log_of_task'),
        ),
        migrations.AddConstraint(
            model_name='attemptevent',
            constraint=models.UniqueConstraint(fields=('attempt', 'sequence'), name='events_are_numbered'),
        ),
        migrations.AddIndex(
            model_name='attempt',
            index=models.Index(condition=models.Q(('outcome', None)), fields=['node', 'due_at'], name='attempts_live'),
        ),
        migrations.AddIndex(
            model_name='attempt',
            index=models.Index(condition=models.Q(('excerpts_kept', True)), fields=['completed_at'], name='attempts_to_prune'),
        ),
        migrations.AddConstraint(
            model_name='attempt',
            constraint=models.UniqueConstraint(condition=models.Q(('outcome', None)), fields=('task',), name='one_live_attempt'),
        ),
        migrations.AddConstraint(
            model_name='attempt',
            constraint=models.UniqueConstraint(fields=('task', 'fence'), name='fences_grow'),
        ),
        migrations.AddConstraint(
            model_name='attempt',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('completed_at', None), ('outcome', None)), models.Q(('completed_at__isnull', False), ('outcome__isnull', False)), _connector='OR'), name='outcome_has_a_time'),
        ),
        migrations.AddConstraint(
            model_name='attempt',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('outcome', 'candidate'), _negated=True), ('commit__isnull', False), _connector='OR'), name='candidate_has_a_commit'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='attempt',
            trigger=pgtrigger.compiler.Trigger(name='kept', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot delete rows from % table', TG_TABLE_NAME;", hash='a3d899e5b9b3026287707adfebbce40a1faa613c', operation='DELETE', pgid='pgtrigger_kept_6c65c', table='workflow_attempt', when='BEFORE')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='attempt',
            trigger=pgtrigger.compiler.Trigger(name='published_once', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (OLD.outcome IS NOT NULL AND (OLD.outcome, OLD.detail, OLD.counts, OLD.completed_at) IS DISTINCT FROM (NEW.outcome, NEW.detail, NEW.counts, NEW.completed_at))', func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;", hash='affdef1b781d680de179ae14984de64441f9ab05', operation='UPDATE', pgid='pgtrigger_published_once_ca056', table='workflow_attempt', when='BEFORE')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='attempt',
            trigger=pgtrigger.compiler.Trigger(name='facts_stay', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN ((OLD.commit IS NOT NULL AND OLD.commit IS DISTINCT FROM NEW.commit) OR (OLD.ending IS NOT NULL AND OLD.ending IS DISTINCT FROM NEW.ending) OR (OLD.contract_id, OLD.judges_id) IS DISTINCT FROM (NEW.contract_id, NEW.judges_id))', func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;", hash='9e29d4adba422f68e04eca74aa7af9fd06489afe', operation='UPDATE', pgid='pgtrigger_facts_stay_7f175', table='workflow_attempt', when='BEFORE')),
        ),
        migrations.AddConstraint(
            model_name='announcement',
            constraint=models.UniqueConstraint(fields=('task', 'sequence'), name='announced_once'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='announcement',
            trigger=pgtrigger.compiler.Trigger(name='immutable', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;", hash='cabb78fb5b078cfb3f37821254d9688781b67d31', operation='UPDATE OR DELETE', pgid='pgtrigger_immutable_c0d98', table='workflow_announcement', when='BEFORE')),
        ),
        migrations.AddConstraint(
            model_name='tasktally',
            constraint=models.UniqueConstraint(fields=('project', 'status', 'phase', 'writer'), name='one_tally_per_writer'),
        ),
        migrations.AddIndex(
            model_name='delivery',
            index=models.Index(condition=models.Q(('due_at__isnull', False)), fields=['due_at'], name='deliveries_owed'),
        ),
    ]
