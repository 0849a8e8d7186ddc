# A Prometheus rule file. The chart's PrometheusRule holds the same text.
# Aggregating drops the pod, so that a change of leader does not restart an alert's clock.
# Each runbook_url is a path in the repository. The chart puts monitoring.manualURL in place of its `docs`.
groups:
  - name: tapestry
    rules:
      - alert: TapestryNoLeader
        expr: max(tapestry_leader) < 1 or absent(tapestry_leader)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No worker leads, so nothing is healed or backed up"
          runbook_url: "docs/runbooks/no-worker-leads.md"
      - alert: TapestryAPIErrors
        expr: sum(rate(tapestry_http_requests_total{status=~"5.."}[5m])) / sum(rate(tapestry_http_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of REST requests fail"
          runbook_url: "docs/runbooks/api-requests-fail.md"
      - alert: TapestryOutboxStuck
        expr: max(tapestry_outbox_lag_seconds) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An accepted request has not reached Kubernetes"
          runbook_url: "docs/runbooks/changes-do-not-reach-kubernetes.md"
      - alert: TapestryReconcileErrors
        expr: sum by (controller) (rate(tapestry_reconciles_total{result="error"}[10m])) / sum by (controller) (rate(tapestry_reconciles_total[10m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Most reconciles of {{ $labels.controller }} fail"
          runbook_url: "docs/runbooks/reconciles-keep-failing.md"
      - alert: TapestrySetAside
        expr: sum by (what) (increase(tapestry_set_aside_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "At least one {{ $labels.what }} could not be read or stored, and is missing from REST"
          runbook_url: "docs/runbooks/something-was-set-aside.md"
      - alert: TapestryBindingFailed
        expr: max(tapestry_bindings{phase="Failed"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} ClusterBindings have failed"
          runbook_url: "docs/runbooks/binding-has-failed.md"
  - name: tapestry-etcd
    rules:
      - alert: TapestryEtcdNoQuorum
        expr: max by (tenant, name) (tapestry_etcd_has_quorum) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "etcd {{ $labels.tenant }}/{{ $labels.name }} has no quorum"
          runbook_url: "docs/runbooks/quorum-is-lost.md"
      - alert: TapestryEtcdHalted
        expr: max by (tenant, name) (tapestry_etcd_halted) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "etcd {{ $labels.tenant }}/{{ $labels.name }} has halted: its data is in doubt or lost"
          runbook_url: "docs/runbooks/cluster-has-halted.md"
      - alert: TapestryEtcdMembersMissing
        expr: max by (tenant, name) (tapestry_etcd_ready_members) < max by (tenant, name) (tapestry_etcd_members)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "etcd {{ $labels.tenant }}/{{ $labels.name }} has fewer ready members than its size"
          runbook_url: "docs/runbooks/members-are-missing.md"
      - alert: TapestryEtcdQuotaFilling
        expr: max by (tenant, name) (tapestry_etcd_db_size_bytes) / max by (tenant, name) (tapestry_etcd_quota_bytes) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "etcd {{ $labels.tenant }}/{{ $labels.name }} uses over 80% of its quota"
          runbook_url: "docs/runbooks/quota-is-filling.md"
      - alert: TapestryEtcdQuotaNearlyFull
        expr: max by (tenant, name) (tapestry_etcd_db_size_bytes) / max by (tenant, name) (tapestry_etcd_quota_bytes) > 0.95
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "etcd {{ $labels.tenant }}/{{ $labels.name }} is about to refuse writes"
          runbook_url: "docs/runbooks/quota-is-filling.md"
      - alert: TapestryEtcdNotBackedUp
        expr: max by (tenant, name) (tapestry_etcd_backed_up) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "etcd {{ $labels.tenant }}/{{ $labels.name }} has no backup"
          runbook_url: "docs/runbooks/backup-is-missing-or-old.md"
      - alert: TapestryEtcdBackupOld
        expr: time() - max by (tenant, name) (tapestry_etcd_last_backup_timestamp_seconds) > 26 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "etcd {{ $labels.tenant }}/{{ $labels.name }} has had no good backup for 26 hours"
          runbook_url: "docs/runbooks/backup-is-missing-or-old.md"
      - alert: TapestryBackupLagging
        expr: max by (tenant, name, schedule) (tapestry_backup_lag_seconds) > 60
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The continuous backup {{ $labels.tenant }}/{{ $labels.schedule }} is over a minute behind"
          runbook_url: "docs/runbooks/continuous-backup-is-failing.md"
      - alert: TapestryBackupGap
        expr: time() - max by (tenant, name, schedule) (tapestry_backup_last_gap_timestamp_seconds) < 3600
        labels: {severity: warning}
        annotations:
          summary: "The continuous backup {{ $labels.tenant }}/{{ $labels.schedule }} has lost part of its history"
          runbook_url: "docs/runbooks/continuous-backup-is-failing.md"
      - alert: TapestryBackupNotRecoverable
        expr: max by (tenant, name, schedule) (tapestry_backup_recoverable) == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The latest writes of etcd {{ $labels.tenant }}/{{ $labels.name }} have no base to be restored from"
          runbook_url: "docs/runbooks/continuous-backup-is-failing.md"
      - alert: TapestryEtcdCertificateExpiring
        expr: max by (tenant, name) (tapestry_etcd_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The certificates of etcd {{ $labels.tenant }}/{{ $labels.name }} end within 7 days"
          runbook_url: "docs/runbooks/certificates-are-expiring.md"
      - alert: TapestryBackupStoreFailing
        expr: max by (name) (tapestry_backup_store_ready) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The BackupStore {{ $labels.name }} cannot be written or read"
          runbook_url: "docs/runbooks/store-is-failing.md"
      - alert: TapestryTenantPolicyFailing
        expr: max by (name) (tapestry_tenant_policy_ready) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The TenantPolicy {{ $labels.name }} is not in force, or one of its schedules fails"
          runbook_url: "docs/runbooks/policy-is-failing.md"
