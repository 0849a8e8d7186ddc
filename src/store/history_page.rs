//! Reads one page of operations, events or audit entries, newest first. Each filter has an index in
//! the order of the IDs, so a page costs the same however long the history is.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use jiff_sqlx::ToSqlx;
use sqlx::{Postgres, QueryBuilder, postgres::PgRow};
use uuid::{Builder, Uuid};

use super::{error::Result, handle::Store, row::Visible};
use crate::model::{kind::Kind, operation::OperationState};

/// An ID begins with the time at which it was made, and a row's own times are at most this far from
/// that: an audit entry counts an hour's repeats, and a clock can be set back.
const ID_TIME_MARGIN: SignedDuration = SignedDuration::from_hours(2);

#[derive(Default)]
pub struct HistoryFilter {
    pub namespaces: Visible,
    pub kind: Option<Kind>,
    pub name: Option<String>,
    /// Events have no state, so none matches a filter that names one.
    pub state: Option<OperationState>,
    /// Likewise for an actor.
    pub actor: Option<String>,
    /// From this moment on, and before that one.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// For audit entries: leave out those of actors who had no role in the namespace.
    pub only_by_members: bool,
    /// The ID at which the previous page ended.
    pub before: Option<Uuid>,
    pub limit: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum HistoryTable {
    Operations,
    Events,
    Audit,
}

impl HistoryTable {
    fn name(self) -> &'static str {
        match self {
            Self::Operations => "operations",
            Self::Events => "events",
            Self::Audit => "audit_entries",
        }
    }

    /// An audit entry stands for requests up to its last change.
    fn latest_time(self) -> &'static str {
        match self {
            Self::Operations | Self::Events => "created_at",
            Self::Audit => "updated_at",
        }
    }

    fn has_the_columns_of(self, filter: &HistoryFilter) -> bool {
        let lacks_state = filter.state.is_some() && self != Self::Operations;
        let lacks_actor = filter.actor.is_some() && self == Self::Events;
        let lacks_members = filter.only_by_members && self != Self::Audit;
        !(lacks_state || lacks_actor || lacks_members)
    }
}

impl Store {
    pub(super) async fn history_page(
        &self,
        table: HistoryTable,
        filter: &HistoryFilter,
    ) -> Result<Vec<PgRow>> {
        if !table.has_the_columns_of(filter) {
            return Ok(Vec::new());
        }

        let mut query = QueryBuilder::new("SELECT * FROM (");
        filter.push_page(&mut query, table);
        query.push(") page");
        if table == HistoryTable::Operations {
            query.push(" LEFT JOIN operation_details USING (id)");
        }
        query.push(" ORDER BY id DESC");

        // The statement is planned anew for each filter's values, so that the best index is used.
        let query = query.build().persistent(false);
        Ok(query.fetch_all(&self.pool).await?)
    }
}

impl HistoryFilter {
    /// An index is in order only within one namespace, so each gives a page, and the pages are merged.
    fn push_page(&self, query: &mut QueryBuilder<Postgres>, table: HistoryTable) {
        let Some(namespaces) = &self.namespaces else {
            self.push_select(query, table);
            return self.push_order(query);
        };

        let distinct = Vec::from_iter(BTreeSet::from_iter(namespaces));
        query.push("SELECT of_one.* FROM unnest(");
        query.push_bind(distinct).push(") visible, LATERAL (");
        self.push_select(query, table);
        // With a plain `=`, Postgres would rather walk through all tenants' rows in the order of their
        // IDs, and hope to meet this one's soon.
        query.push(" AND namespace = ANY(ARRAY[visible])");
        query.push(" ORDER BY namespace DESC, id DESC LIMIT ");
        query.push_bind(self.limit);
        query.push(") of_one");
        self.push_order(query);
    }

    fn push_select(&self, query: &mut QueryBuilder<Postgres>, table: HistoryTable) {
        query.push(format!("SELECT * FROM {} WHERE id < ", table.name()));
        query.push_bind(self.before.unwrap_or(Uuid::max()));

        let wanted = [
            ("kind", self.kind.map(Kind::name)),
            ("name", self.name.as_deref()),
            ("state", self.state.map(OperationState::name)),
            ("actor", self.actor.as_deref()),
        ];
        for (column, value) in wanted {
            if let Some(value) = value {
                query.push(format!(" AND {column} = ")).push_bind(value);
            }
        }
        if self.only_by_members {
            query.push(" AND is_by_member");
        }
        if let Some(since) = self.since {
            query.push(format!(" AND {} >= ", table.latest_time()));
            query.push_bind(since.to_sqlx());
            query.push(" AND id >= ");
            query.push_bind(first_id_at(since, -ID_TIME_MARGIN));
        }
        if let Some(until) = self.until {
            query.push(" AND created_at < ").push_bind(until.to_sqlx());
            query.push(" AND id < ");
            query.push_bind(first_id_at(until, ID_TIME_MARGIN));
        }
    }

    fn push_order(&self, query: &mut QueryBuilder<Postgres>) {
        query.push(" ORDER BY id DESC LIMIT ").push_bind(self.limit);
    }
}

fn first_id_at(time: Timestamp, offset: SignedDuration) -> Uuid {
    let milliseconds = i128::from(time.as_millisecond()) + offset.as_millis();
    let milliseconds = u64::try_from(milliseconds).unwrap_or(0);
    Builder::from_unix_timestamp_millis(milliseconds, &[0; 10]).into_uuid()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_of_a_period_hold_the_ids_made_in_it_at_any_date() {
        let now = Timestamp::now();
        let id = Uuid::now_v7();
        assert!(first_id_at(now, -ID_TIME_MARGIN) < id);
        assert!(id < first_id_at(now, ID_TIME_MARGIN));
        assert!(first_id_at(Timestamp::MIN, -ID_TIME_MARGIN) < id);
        assert!(id < first_id_at(Timestamp::MAX, ID_TIME_MARGIN));
    }
}
