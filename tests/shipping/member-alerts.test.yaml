# promtool's tests of the alerts on members. Each alert has series that raise it, and near misses that must not.
rule_files: [../../deploy/helm/tapestry/files/member-alerts.yaml]
evaluation_interval: 1m
tests:
  - name: slow fsync, but not a quicker one, nor another etcd's
    interval: 1m
    input_series:
      - series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", le="0.064"}'
        values: 0+970x20
      - series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", le="0.128"}'
        values: 0+1000x20
      - series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", le="+Inf"}'
        values: 0+1000x20
      - series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", le="0.064"}'
        values: 0+985x20
      - series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", le="0.128"}'
        values: 0+1000x20
      - series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", le="+Inf"}'
        values: 0+1000x20
      - series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="kube-etcd", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-2", le="0.064"}'
        values: 0+0x20
      - series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="kube-etcd", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-2", le="0.128"}'
        values: 0+1000x20
      - series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="kube-etcd", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-2", le="+Inf"}'
        values: 0+1000x20
    alert_rule_test:
      - {alertname: TapestryMemberSlowFsync, eval_time: 9m, exp_alerts: []}
      - alertname: TapestryMemberSlowFsync
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: mount, tenant: a, etcd_cluster: orders, member: orders-0}
            exp_annotations:
              summary: "Member orders-0 of etcd a/orders is slow to sync its log"
              runbook_url: docs/runbooks/member-is-slow.md
  - name: slow commit
    interval: 1m
    input_series:
      - series: 'etcd_disk_backend_commit_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", le="0.128"}'
        values: 0+900x20
      - series: 'etcd_disk_backend_commit_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", le="0.256"}'
        values: 0+985x20
      - series: 'etcd_disk_backend_commit_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", le="0.512"}'
        values: 0+1000x20
      - series: 'etcd_disk_backend_commit_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", le="+Inf"}'
        values: 0+1000x20
      - series: 'etcd_disk_backend_commit_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", le="0.128"}'
        values: 0+900x20
      - series: 'etcd_disk_backend_commit_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", le="0.256"}'
        values: 0+1000x20
      - series: 'etcd_disk_backend_commit_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", le="0.512"}'
        values: 0+1000x20
      - series: 'etcd_disk_backend_commit_duration_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", le="+Inf"}'
        values: 0+1000x20
    alert_rule_test:
      - {alertname: TapestryMemberSlowCommit, eval_time: 9m, exp_alerts: []}
      - alertname: TapestryMemberSlowCommit
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: mount, tenant: a, etcd_cluster: orders, member: orders-0}
            exp_annotations:
              summary: "Member orders-0 of etcd a/orders is slow to commit its database"
              runbook_url: docs/runbooks/member-is-slow.md
  - name: one slow peer beside a quick one
    interval: 1m
    input_series:
      - series: 'etcd_network_peer_round_trip_time_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", To="b1", le="0.1024"}'
        values: 0+0x20
      - series: 'etcd_network_peer_round_trip_time_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", To="b1", le="0.2048"}'
        values: 0+4x20
      - series: 'etcd_network_peer_round_trip_time_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", To="b1", le="+Inf"}'
        values: 0+4x20
      - series: 'etcd_network_peer_round_trip_time_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", To="c2", le="0.1024"}'
        values: 0+1000x20
      - series: 'etcd_network_peer_round_trip_time_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", To="c2", le="0.2048"}'
        values: 0+1000x20
      - series: 'etcd_network_peer_round_trip_time_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", To="c2", le="+Inf"}'
        values: 0+1000x20
      - series: 'etcd_network_peer_round_trip_time_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", To="a0", le="0.1024"}'
        values: 0+4x20
      - series: 'etcd_network_peer_round_trip_time_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", To="a0", le="0.2048"}'
        values: 0+4x20
      - series: 'etcd_network_peer_round_trip_time_seconds_bucket{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", To="a0", le="+Inf"}'
        values: 0+4x20
    alert_rule_test:
      - {alertname: TapestryMemberSlowPeer, eval_time: 9m, exp_alerts: []}
      - alertname: TapestryMemberSlowPeer
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: mount, tenant: a, etcd_cluster: orders, member: orders-0}
            exp_annotations:
              summary: "Member orders-0 of etcd a/orders has slow round trips to a peer"
              runbook_url: docs/runbooks/leader-keeps-changing.md
  - name: a member that is cut off, but not another tenant's cluster of the same name without quorum
    interval: 1m
    input_series:
      - series: 'etcd_server_has_leader{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0"}'
        values: 0+0x5
      - series: 'etcd_server_has_leader{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1"}'
        values: 1+0x5
      - series: 'etcd_server_has_leader{job="tapestry-members", namespace="mount", tenant="b", etcd_cluster="orders", member="orders-0"}'
        values: 0+0x5
      - series: 'etcd_server_has_leader{job="tapestry-members", namespace="mount", tenant="b", etcd_cluster="orders", member="orders-1"}'
        values: 0+0x5
    alert_rule_test:
      - {alertname: TapestryMemberNoLeader, eval_time: 1m, exp_alerts: []}
      - alertname: TapestryMemberNoLeader
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: mount, tenant: a, etcd_cluster: orders, member: orders-0}
            exp_annotations:
              summary: "Member orders-0 of etcd a/orders is cut off from the leader"
              runbook_url: docs/runbooks/members-are-missing.md
  - name: repeated elections, but not three that both members saw
    interval: 1m
    input_series:
      - series: 'etcd_server_leader_changes_seen_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0"}'
        values: 1+1x20
      - series: 'etcd_server_leader_changes_seen_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1"}'
        values: 1+1x20
      - series: 'etcd_server_leader_changes_seen_total{job="tapestry-members", namespace="mount", tenant="b", etcd_cluster="orders", member="orders-0"}'
        values: 1+0x7 2 3 4+0x10
      - series: 'etcd_server_leader_changes_seen_total{job="tapestry-members", namespace="mount", tenant="b", etcd_cluster="orders", member="orders-1"}'
        values: 1+0x7 2 3 4+0x10
    alert_rule_test:
      - {alertname: TapestryMemberLeaderChanges, eval_time: 8m, exp_alerts: []}
      - alertname: TapestryMemberLeaderChanges
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: mount, tenant: a, etcd_cluster: orders}
            exp_annotations:
              summary: "The leader of etcd a/orders keeps changing"
              runbook_url: docs/runbooks/leader-keeps-changing.md
  - name: proposals that keep failing, but not one burst
    interval: 1m
    input_series:
      - series: 'etcd_server_proposals_failed_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0"}'
        values: 0+2x20
      - series: 'etcd_server_proposals_failed_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1"}'
        values: 0 500+0x19
    alert_rule_test:
      - {alertname: TapestryMemberProposalsFailing, eval_time: 11m, exp_alerts: []}
      - alertname: TapestryMemberProposalsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: mount, tenant: a, etcd_cluster: orders, member: orders-0}
            exp_annotations:
              summary: "Proposals keep failing on member orders-0 of etcd a/orders"
              runbook_url: docs/runbooks/leader-keeps-changing.md
  - name: a backlog of committed entries
    interval: 1m
    input_series:
      - series: 'etcd_server_proposals_committed_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0"}'
        values: 2000+100x10
      - series: 'etcd_server_proposals_applied_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0"}'
        values: 900+100x10
      - series: 'etcd_server_proposals_committed_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1"}'
        values: 2000+100x10
      - series: 'etcd_server_proposals_applied_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1"}'
        values: 1100+100x10
    alert_rule_test:
      - {alertname: TapestryMemberApplyBacklog, eval_time: 4m, exp_alerts: []}
      - alertname: TapestryMemberApplyBacklog
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: mount, tenant: a, etcd_cluster: orders, member: orders-0}
            exp_annotations:
              summary: "Member orders-0 of etcd a/orders is behind in applying writes"
              runbook_url: docs/runbooks/member-is-slow.md
  - name: failed requests, but not clients' mistakes or ended watches
    interval: 1m
    input_series:
      - series: 'grpc_server_handled_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", grpc_type="unary", grpc_code="OK"}'
        values: 0+94x20
      - series: 'grpc_server_handled_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0", grpc_type="unary", grpc_code="Unavailable"}'
        values: 0+6x20
      - series: 'grpc_server_handled_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", grpc_type="unary", grpc_code="OK"}'
        values: 0+96x20
      - series: 'grpc_server_handled_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", grpc_type="unary", grpc_code="Unavailable"}'
        values: 0+4x20
      - series: 'grpc_server_handled_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", grpc_type="unary", grpc_code="NotFound"}'
        values: 0+10x20
      - series: 'grpc_server_handled_total{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-1", grpc_type="bidi_stream", grpc_code="Unavailable"}'
        values: 0+50x20
    alert_rule_test:
      - {alertname: TapestryMemberRequestsFailing, eval_time: 9m, exp_alerts: []}
      - alertname: TapestryMemberRequestsFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: mount, tenant: a, etcd_cluster: orders, member: orders-0}
            exp_annotations:
              summary: "Over 5% of requests fail on member orders-0 of etcd a/orders"
              runbook_url: docs/runbooks/member-is-slow.md
  - name: a cluster that cannot be scraped, but not one member, nor a cluster that is down
    interval: 1m
    input_series:
      - series: 'up{job="tapestry-members", namespace="mount", tenant="a", etcd_cluster="orders", member="orders-0"}'
        values: 0+0x20
      - series: 'up{job="tapestry-members", namespace="mount", tenant="b", etcd_cluster="orders", member="orders-0"}'
        values: 0+0x20
      - series: 'up{job="tapestry-members", namespace="mount", tenant="b", etcd_cluster="orders", member="orders-1"}'
        values: 1+0x20
      - series: 'up{job="tapestry-members", namespace="mount", tenant="c", etcd_cluster="orders", member="orders-0"}'
        values: 0+0x20
      - series: 'tapestry_etcd_has_quorum{tenant="a", name="orders"}'
        values: 1+0x20
      - series: 'tapestry_etcd_has_quorum{tenant="c", name="orders"}'
        values: 0+0x20
    alert_rule_test:
      - {alertname: TapestryMemberScrapesFailing, eval_time: 14m, exp_alerts: []}
      - alertname: TapestryMemberScrapesFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: mount, tenant: a, etcd_cluster: orders}
            exp_annotations:
              summary: "Prometheus can scrape no member of etcd a/orders"
              runbook_url: docs/runbooks/members-cannot-be-scraped.md
