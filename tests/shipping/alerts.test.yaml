# promtool's tests of the alerts on stores and policies. Each has series that raise it, and near misses that must not.
rule_files: [../../deploy/helm/tapestry/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a store that keeps failing across a change of leader, but not one that works or recovers
    interval: 1m
    input_series:
      - {series: 'tapestry_backup_store_ready{pod="old", name="broken"}', values: 0x4 stale}
      - {series: 'tapestry_backup_store_ready{pod="new", name="broken"}', values: _x5 0x10 1x5}
      - {series: 'tapestry_backup_store_ready{pod="new", name="good"}', values: 1x20}
      - {series: 'tapestry_backup_store_ready{pod="new", name="recovered"}', values: 0x8 1 0x8}
    alert_rule_test:
      - {alertname: TapestryBackupStoreFailing, eval_time: 9m, exp_alerts: []}
      - alertname: TapestryBackupStoreFailing
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, name: broken}
            exp_annotations:
              summary: "The BackupStore broken cannot be written or read"
              runbook_url: docs/runbooks/store-is-failing.md
      - {alertname: TapestryBackupStoreFailing, eval_time: 17m, exp_alerts: []}
  - name: a policy that keeps failing across a change of leader, but not one that works or is deleted
    interval: 1m
    input_series:
      - {series: 'tapestry_tenant_policy_ready{pod="old", name="broken"}', values: 0x14 stale}
      - {series: 'tapestry_tenant_policy_ready{pod="new", name="broken"}', values: _x15 0x20 1x5}
      - {series: 'tapestry_tenant_policy_ready{pod="new", name="good"}', values: 1x40}
      - {series: 'tapestry_tenant_policy_ready{pod="new", name="deleted"}', values: 0x28 stale}
    alert_rule_test:
      - {alertname: TapestryTenantPolicyFailing, eval_time: 29m, exp_alerts: []}
      - alertname: TapestryTenantPolicyFailing
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, name: broken}
            exp_annotations:
              summary: "The TenantPolicy broken is not in force, or one of its schedules fails"
              runbook_url: docs/runbooks/policy-is-failing.md
      - {alertname: TapestryTenantPolicyFailing, eval_time: 37m, exp_alerts: []}
