//! Lists the rows of one kind, a page at a time, by namespace and name. A page comes with a cursor
//! from which the feed has every later change.

use serde_json::json;
use sqlx::{
    Arguments, Postgres, QueryBuilder, Row as _,
    postgres::{PgArguments, PgRow},
    types::Json,
};

use super::{
    cursor::Cursor,
    error::Result,
    handle::Store,
    page::{PAGE_BYTES, page_length, readable},
    row::{COLUMNS, Row, TextRow, Visible, columns_up_to},
    sql::read_key,
};
use crate::model::{
    condition::ConditionType,
    kind::{Key, Kind},
    selector::Term,
};

#[derive(Default)]
pub struct ListFilter {
    pub namespaces: Visible,
    pub selector: Vec<Term>,
    pub cluster_name: Option<String>,
    pub status: StatusFilter,
    /// Only the bindings or stores whose `allowedNamespaces` has one of these.
    pub usable_by: Option<Vec<String>>,
    /// The namespace and name after which the page begins.
    pub after: (String, String),
    /// The most rows in the page. It has fewer if they are large.
    pub size: i64,
}

/// An empty list lets every row through.
#[derive(Default)]
pub struct StatusFilter {
    pub phases: Vec<String>,
    /// Some member runs one of these. `3.5` stands for all its patches.
    pub versions: Vec<String>,
    /// The empty name stands for the host.
    pub binding: Option<String>,
    /// Each of these conditions is true, or is not.
    pub conditions: Vec<(ConditionType, bool)>,
}

pub struct RowPage {
    pub rows: Vec<TextRow>,
    /// The key after which the next page begins, if there is one.
    pub next_after: Option<Key>,
    /// From here on, the feed has every change that the rows do not show.
    pub cursor: Cursor,
}

impl Store {
    pub async fn list(&self, kind: Kind, filter: &ListFilter) -> Result<RowPage> {
        // A cursor that lags only repeats some changes, and saves a query.
        let known_end = *self.feed_end.borrow();
        let cursor = match known_end {
            Some(cursor) => cursor,
            None => self.cursor().await?,
        };

        let mut query = filter.query_of_small_rows(kind);
        let mut found = query.build().fetch_all(&self.pool).await?;
        if found
            .iter()
            .any(|row| size_of(row) > filter.small_row_bytes())
        {
            let mut query = filter.query_of_any_rows(kind);
            found = query.build().fetch_all(&self.pool).await?;
        }

        let sizes = found.iter().map(size_of);
        let page = &found[..page_length(sizes.take(filter.size as usize))];
        let mut next_after = None;
        if page.len() < found.len() {
            next_after = page.last().map(read_key).transpose()?;
        }

        let rows = page.iter().filter_map(|row| {
            let key = read_key(row).ok()?;
            readable(Row::read(row), key)
        });
        Ok(RowPage {
            rows: rows.collect(),
            next_after,
            cursor,
        })
    }
}

fn size_of(row: &PgRow) -> i64 {
    row.try_get::<i32, _>("bytes").map_or(0, i64::from)
}

/// Both queries give one row beyond the page, which shows that there is a next one.
///
/// Just after a bulk insert, Postgres still takes the rows to be fewer than a page, and would fetch and
/// sort them all. So it is not told the limit, and has no `= ANY` that would take the order out of the
/// index's scan. A SELECT around a value hides it, so that one plan is kept for all values.
impl ListFilter {
    /// Rows of this size always fit a page.
    fn small_row_bytes(&self) -> i64 {
        PAGE_BYTES / (self.size + 1)
    }

    /// Most pages have only small rows, and this spares them a running total. A row that is not small
    /// comes without its contents.
    fn query_of_small_rows(&self, kind: Kind) -> QueryBuilder<Postgres> {
        let columns = columns_up_to("$1");
        let mut arguments = PgArguments::default();
        // A number always encodes.
        arguments.add(self.small_row_bytes()).ok();
        let select = format!("SELECT {columns}, bytes FROM resources");
        let mut query = QueryBuilder::with_arguments(select, arguments);
        self.push_conditions(&mut query, kind);
        self.push_order_and_limit(&mut query);
        query
    }

    fn query_of_any_rows(&self, kind: Kind) -> QueryBuilder<Postgres> {
        let mut query = QueryBuilder::new(format!(
            "SELECT * FROM (\
             SELECT {COLUMNS}, bytes, sum(bytes) OVER earlier AS earlier_bytes FROM resources"
        ));
        self.push_conditions(&mut query, kind);
        query.push(
            " WINDOW earlier AS \
             (ORDER BY namespace, name ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING)",
        );
        self.push_order_and_limit(&mut query);
        query.push(") page WHERE coalesce(earlier_bytes, 0) < ");
        query.push_bind(PAGE_BYTES);
        query.push(" ORDER BY namespace, name");
        query
    }

    fn push_order_and_limit(&self, query: &mut QueryBuilder<Postgres>) {
        query.push(" ORDER BY namespace, name LIMIT (SELECT ");
        query.push_bind(self.size + 1).push(")");
    }

    /// The scan is bounded by the first and the last visible namespace. The index can use those
    /// bounds, so a tenant's page costs no more than its own rows.
    fn push_conditions(&self, query: &mut QueryBuilder<Postgres>, kind: Kind) {
        query.push(" WHERE kind = (SELECT ").push_bind(kind.name());

        let (namespace, name) = self.lower_bound();
        query.push(") AND (namespace, name) > ((SELECT ");
        query
            .push_bind(namespace)
            .push("), (SELECT ")
            .push_bind(name);
        query.push("))");

        if let Some(namespaces) = &self.namespaces {
            let last = namespaces.iter().max();
            query.push(" AND namespace <= (SELECT ").push_bind(last);
            query.push(") AND array_position(").push_bind(namespaces);
            query.push(", namespace) IS NOT NULL");
        }
        if let Some(cluster) = &self.cluster_name {
            query.push(" AND spec->>'clusterName' = ");
            query.push_bind(cluster);
        }
        if let Some(namespaces) = &self.usable_by {
            query.push(" AND spec->'allowedNamespaces' ?| ");
            query.push_bind(namespaces);
        }
        self.status.push_to(query);
        if !self.selector.is_empty() {
            push_selector(query, &self.selector);
        }
    }

    /// The namespace and name after which the scan begins.
    fn lower_bound(&self) -> (&str, &str) {
        let (namespace, name) = &self.after;
        let previous_page_end = (namespace.as_str(), name.as_str());
        match self.namespaces.iter().flatten().min() {
            Some(first_visible) => previous_page_end.max((first_visible.as_str(), "")),
            None => previous_page_end,
        }
    }
}

impl StatusFilter {
    fn push_to(&self, query: &mut QueryBuilder<Postgres>) {
        if !self.phases.is_empty() {
            query
                .push(" AND status->>'phase' = ANY(")
                .push_bind(&self.phases)
                .push(")");
        }
        if !self.versions.is_empty() {
            query.push(
                " AND EXISTS (SELECT FROM jsonb_path_query(status, '$.members[*].version') running, unnest(",
            );
            query.push_bind(&self.versions);
            query.push(") wanted WHERE starts_with((running #>> '{}') || '.', wanted || '.'))");
        }
        if let Some(binding) = &self.binding {
            query.push(" AND coalesce(spec #>> '{placement,clusterBinding}', '') = ");
            query.push_bind(binding);
        }
        for (condition, is_true) in &self.conditions {
            query.push(" AND coalesce(status->'conditions' @> ");
            query.push_bind(json!([{"type": condition.as_ref(), "status": "True"}]));
            query.push(", false) = ").push_bind(is_true);
        }
    }
}

/// Keeps the rows that fail no term. A row fails a plain term that its labels do not match, and a
/// negated term that they do.
fn push_selector(query: &mut QueryBuilder<Postgres>, terms: &[Term]) {
    query.push(" AND NOT EXISTS (SELECT FROM jsonb_to_recordset(");
    query.push_bind(Json(terms));
    query.push(
        ") AS term(key text, values jsonb, negated boolean) \
         WHERE term.negated = (\
             labels ? term.key \
             AND (term.values IS NULL OR term.values ? (labels->>term.key))\
         ))",
    );
}
