//! Fills Postgres directly, as months of use or a burst of requests would.

use jiff::{SignedDuration, Timestamp};

use super::server::Tapestry;

/// How many of the oldest rows of a history differ from all others in every column that has a filter.
pub const RARE_ROWS: usize = 20;

/// A request for a page of history, and what it finds of [`Tapestry::add_history`].
pub struct HistoryQuery {
    pub what: &'static str,
    pub path: String,
    pub token: String,
}

impl Tapestry {
    /// Adds so many operations and as many events, spread over the last 29 days, and publishes them.
    /// In the feed, the rare operations come after all the others.
    pub async fn add_history(&self, count: usize) {
        let prefix = &self.prefix;
        self.sql(&format!(
            "CREATE TEMPORARY VIEW made AS
             SELECT (lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0')
                        || '7' || lpad(to_hex(n), 19, '0'))::uuid AS id,
                    at,
                    CASE WHEN is_rare THEN 'EtcdUser' ELSE 'EtcdCluster' END AS kind,
                    '{prefix}-' || CASE WHEN is_rare THEN 'rare' ELSE (n % 10)::text END AS namespace,
                    CASE WHEN is_rare THEN 'rare' ELSE 'c' || n % 1000 END AS name,
                    CASE WHEN is_rare THEN 'rare' ELSE 'portal' END AS actor,
                    CASE WHEN is_rare THEN 'Failed' ELSE 'Succeeded' END AS state
             FROM generate_series(1, {count}) n, LATERAL (
                 SELECT now() - interval '29 days' * (1 - n::float / {count}) AS at,
                        n <= {RARE_ROWS} AS is_rare) derived;
             INSERT INTO operations (
                 id, kind, namespace, name, resource_id, generation, verb, actor, state, message,
                 created_at, updated_at, finished_at)
             SELECT id, kind, namespace, name, name, 1, 'update', actor, state, 'done', at, at, at
             FROM made ORDER BY name = 'rare', at;
             INSERT INTO events (id, kind, namespace, name, type, reason, message, created_at)
             SELECT (left(id::text, 14) || '8' || right(id::text, -15))::uuid,
                    kind, namespace, name, 'Normal', 'Ready', 'all members serve', at
             FROM made;
             SELECT publish_changes()"
        ))
        .await;
    }

    /// Each of these has at least [`RARE_ROWS`] matches in a history of 2,000 or more. `cursor` is from
    /// before that was added.
    pub fn history_queries(&self, cursor: &str) -> Vec<HistoryQuery> {
        let viewer = |name: &str| format!("{}-{name}:viewer", self.prefix);
        let quiet_tenant = self.token_for(&[&viewer("rare")]);
        let two_tenants = self.token_for(&[&viewer("rare"), &viewer("1")]);
        let days_ago = |days: i64| Timestamp::now() - SignedDuration::from_hours(24 * days);
        let day = format!("since={}&until={}", days_ago(28), days_ago(27));
        let admin = &self.token;

        let queries = [
            ("the newest operations", "/operations?", admin),
            ("operations by kind", "/operations?kind=EtcdUser&", admin),
            ("operations by name", "/operations?name=rare&", admin),
            ("operations by state", "/operations?state=Failed&", admin),
            ("operations by actor", "/operations?actor=rare&", admin),
            (
                "operations of an old day",
                &format!("/operations?{day}&"),
                admin,
            ),
            ("a quiet tenant's operations", "/operations?", &quiet_tenant),
            ("two tenants' operations", "/operations?", &two_tenants),
            ("the newest events", "/events?", admin),
            ("events by name", "/events?name=rare&", admin),
            ("events of an old day", &format!("/events?{day}&"), admin),
            ("a quiet tenant's events", "/events?", &quiet_tenant),
            ("the feed", &format!("/changes?cursor={cursor}&"), admin),
            (
                "a quiet tenant's feed",
                &format!("/changes?cursor={cursor}&"),
                &quiet_tenant,
            ),
        ];
        let query = |(what, path, token): (&'static str, &str, &String)| HistoryQuery {
            what,
            path: format!("{path}pageSize={RARE_ROWS}"),
            token: token.clone(),
        };
        queries.map(query).into()
    }

    /// Asks, and checks that the page is full.
    pub async fn read_history(&self, query: &HistoryQuery) {
        let request = self.request("GET", &query.path).bearer_auth(&query.token);
        let page = self.send(request).await.expect(200);
        let items = page["items"].as_array().unwrap();
        assert_eq!(items.len(), RARE_ROWS, "{}", query.what);
    }

    /// Adds so many copies of the first tenant's only resource. Postgres gets no statistics of them.
    pub async fn copy_resource(&self, count: usize) {
        self.sql(&format!(
            "ALTER TABLE resources SET (autovacuum_enabled = false);
             INSERT INTO resources (kind, namespace, name, id, origin, generation, labels, annotations, spec)
             SELECT kind, namespace, 'copy-' || n, n, origin, generation, labels, annotations, spec
             FROM resources, generate_series(1, {count}) n;
             SELECT publish_changes()"
        ))
        .await;
    }
}
