# A Prometheus rule file on etcd's own metrics. The chart's PrometheusRule tapestry-members holds the same text.
# Aggregating drops the pod's address, so that a member's restart does not make a second alert.
# Lost quorum, missing members and the quota are in alerts.yaml.
# Each runbook_url is a path in the repository. The chart puts monitoring.manualURL in place of its `docs`.
groups:
  - name: tapestry-members
    rules:
      - alert: TapestryMemberSlowFsync
        expr: |
          histogram_quantile(0.99, sum by (namespace, tenant, etcd_cluster, member, le) (
            rate(etcd_disk_wal_fsync_duration_seconds_bucket{job="tapestry-members"}[5m])
          )) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Member {{ $labels.member }} of etcd {{ $labels.tenant }}/{{ $labels.etcd_cluster }} is slow to sync its log"
          runbook_url: "docs/runbooks/member-is-slow.md"
      - alert: TapestryMemberSlowCommit
        expr: |
          histogram_quantile(0.99, sum by (namespace, tenant, etcd_cluster, member, le) (
            rate(etcd_disk_backend_commit_duration_seconds_bucket{job="tapestry-members"}[5m])
          )) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Member {{ $labels.member }} of etcd {{ $labels.tenant }}/{{ $labels.etcd_cluster }} is slow to commit its database"
          runbook_url: "docs/runbooks/member-is-slow.md"
      # Each peer is judged alone, so that the quick ones do not hide a slow one.
      - alert: TapestryMemberSlowPeer
        expr: |
          max by (namespace, tenant, etcd_cluster, member) (
            histogram_quantile(0.99, sum by (namespace, tenant, etcd_cluster, member, To, le) (
              rate(etcd_network_peer_round_trip_time_seconds_bucket{job="tapestry-members"}[5m])
            ))
          ) > 0.15
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Member {{ $labels.member }} of etcd {{ $labels.tenant }}/{{ $labels.etcd_cluster }} has slow round trips to a peer"
          runbook_url: "docs/runbooks/leader-keeps-changing.md"
      # When no member has a leader, TapestryEtcdNoQuorum fires instead.
      - alert: TapestryMemberNoLeader
        expr: |
          max by (namespace, tenant, etcd_cluster, member) (etcd_server_has_leader{job="tapestry-members"}) == 0
          and on (namespace, tenant, etcd_cluster) etcd_server_has_leader{job="tapestry-members"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Member {{ $labels.member }} of etcd {{ $labels.tenant }}/{{ $labels.etcd_cluster }} is cut off from the leader"
          runbook_url: "docs/runbooks/members-are-missing.md"
      # Every member counts the same elections, so they are not added up.
      - alert: TapestryMemberLeaderChanges
        expr: |
          max by (namespace, tenant, etcd_cluster) (
            increase(etcd_server_leader_changes_seen_total{job="tapestry-members"}[15m])
          ) > 4
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The leader of etcd {{ $labels.tenant }}/{{ $labels.etcd_cluster }} keeps changing"
          runbook_url: "docs/runbooks/leader-keeps-changing.md"
      # The burst of one election leaves the window before the alert can fire.
      - alert: TapestryMemberProposalsFailing
        expr: |
          sum by (namespace, tenant, etcd_cluster, member) (
            increase(etcd_server_proposals_failed_total{job="tapestry-members"}[5m])
          ) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Proposals keep failing on member {{ $labels.member }} of etcd {{ $labels.tenant }}/{{ $labels.etcd_cluster }}"
          runbook_url: "docs/runbooks/leader-keeps-changing.md"
      - alert: TapestryMemberApplyBacklog
        expr: |
          max by (namespace, tenant, etcd_cluster, member) (
            etcd_server_proposals_committed_total{job="tapestry-members"} - etcd_server_proposals_applied_total{job="tapestry-members"}
          ) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Member {{ $labels.member }} of etcd {{ $labels.tenant }}/{{ $labels.etcd_cluster }} is behind in applying writes"
          runbook_url: "docs/runbooks/member-is-slow.md"
      # Streams are left out, because a watch can end with Unavailable when its client merely goes away.
      - alert: TapestryMemberRequestsFailing
        expr: |
          sum by (namespace, tenant, etcd_cluster, member) (
            rate(grpc_server_handled_total{job="tapestry-members", grpc_type="unary", grpc_code=~"Unavailable|DeadlineExceeded|Internal|DataLoss"}[5m])
          ) / sum by (namespace, tenant, etcd_cluster, member) (
            rate(grpc_server_handled_total{job="tapestry-members", grpc_type="unary"}[5m])
          ) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of requests fail on member {{ $labels.member }} of etcd {{ $labels.tenant }}/{{ $labels.etcd_cluster }}"
          runbook_url: "docs/runbooks/member-is-slow.md"
      # A cluster that is down has TapestryEtcdNoQuorum. This one says that the rules above are blind.
      - alert: TapestryMemberScrapesFailing
        expr: |
          max by (namespace, tenant, etcd_cluster) (up{job="tapestry-members"}) == 0
          unless on (tenant, etcd_cluster) label_replace(tapestry_etcd_has_quorum == 0, "etcd_cluster", "$1", "name", "(.+)")
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Prometheus can scrape no member of etcd {{ $labels.tenant }}/{{ $labels.etcd_cluster }}"
          runbook_url: "docs/runbooks/members-cannot-be-scraped.md"
