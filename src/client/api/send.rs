//! Sends a request, and again if it gets no answer. A write keeps one idempotency key through all
//! its tries, so the server carries it out once.

use std::{cell::Cell, time::Duration};

use http::{Method, header};
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;
use uuid::Uuid;

use super::{
    patience::{self, Patience},
    reply::{self, Reply, Setback},
    request::Request,
};
use crate::{
    client::{
        error::{Error, Exit, Result},
        http::{explain, for_server},
        sign_in::bearer::Bearer,
        terminal::say,
    },
    model::problem_code::ProblemCode,
};

/// Longer than any of the server's own deadlines for a request.
const REPLY_TIMEOUT: Duration = Duration::from_secs(35);

pub struct Api {
    pub url: Url,
    pub bearer: Option<Bearer>,
    pub patience: Cell<Patience>,
    http: reqwest::Client,
    /// Whether any request has got as far as a server.
    has_contact: Cell<bool>,
    /// Whether Tapestry itself has answered.
    has_answered: Cell<bool>,
    /// Whether the person has been told of the present outage.
    is_outage_told: Cell<bool>,
}

/// One request, through all its tries.
struct Exchange<'a> {
    request: &'a Request,
    url: Url,
    idempotency_key: String,
    /// Whether a try may have reached the server.
    was_sent: Cell<bool>,
    /// Whether such a try got no answer.
    was_lost: Cell<bool>,
}

impl Api {
    pub fn new(url: Url, ca: Option<&str>, bearer: Option<Bearer>) -> Result<Self> {
        Ok(Self {
            http: for_server(&url, ca)?,
            url,
            bearer,
            patience: Cell::default(),
            has_contact: Cell::new(false),
            has_answered: Cell::new(false),
            is_outage_told: Cell::new(false),
        })
    }

    pub async fn send(&self, request: &Request) -> Result<Reply> {
        let exchange = Exchange {
            request,
            url: request.url(&self.url)?,
            idempotency_key: Uuid::new_v4().to_string(),
            was_sent: Cell::new(false),
            was_lost: Cell::new(false),
        };
        let tries = self.try_until_answered(&exchange);
        let outcome = match self.patience.get().deadline {
            Some(deadline) => timeout_at(deadline, tries)
                .await
                .unwrap_or_else(|_| Err(Error::new(Exit::TimedOut, "timed out"))),
            None => tries.await,
        };

        outcome.map_err(|mut error| {
            // A refusal of the token, say, tells nothing of what became of the earlier try.
            if request.is_write()
                && exchange.was_lost.get()
                && error.exit == Exit::Refused
                && !error.is_about_the_request()
            {
                error.exit = Exit::NoAnswer;
            }
            let is_unanswered = matches!(error.exit, Exit::TimedOut | Exit::NoAnswer);
            if is_unanswered && request.is_write() && exchange.was_sent.get() {
                return error.and("the request may have been recorded; `tapestry history` shows");
            }
            error
        })
    }

    async fn try_until_answered(&self, exchange: &Exchange<'_>) -> Result<Reply> {
        let mut first_failure = None;
        let mut failures = 0;
        loop {
            let mut setback = match self.try_signed_in(exchange).await {
                Ok(reply) => {
                    self.has_answered.set(true);
                    self.is_outage_told.set(false);
                    return Ok(reply);
                }
                Err(setback) => setback,
            };

            if setback.may_be_outage && self.has_answered.get() {
                setback.error.exit = Exit::NoAnswer;
            }

            let tried_for = first_failure.get_or_insert_with(Instant::now).elapsed();
            let gives_up = self
                .patience
                .get()
                .gives_up(self.has_contact.get(), tried_for);
            if setback.error.exit != Exit::NoAnswer || gives_up {
                return Err(setback.error);
            }
            exchange.was_lost.set(exchange.was_sent.get());
            if !self.is_outage_told.replace(true) {
                say(format!("{}; trying again", setback.error));
            }
            sleep(patience::pause(failures, setback.retry_after)).await;
            failures += 1;
        }
    }

    /// The two clocks may differ, so a token can be refused before it seems to have ended.
    async fn try_signed_in(&self, exchange: &Exchange<'_>) -> Result<Reply, Setback> {
        let Some(bearer) = &self.bearer else {
            return self.try_once(exchange, None).await;
        };
        let token = bearer.token().await?;
        match self.try_once(exchange, Some(&token)).await {
            Err(setback) if setback.error.has_code(ProblemCode::Unauthenticated) => {
                match bearer.replace(&token).await? {
                    Some(renewed) => self.try_once(exchange, Some(&renewed)).await,
                    None => Err(setback.error.and(bearer.advice()).into()),
                }
            }
            outcome => outcome,
        }
    }

    async fn try_once(
        &self,
        exchange: &Exchange<'_>,
        token: Option<&str>,
    ) -> Result<Reply, Setback> {
        let request = exchange.request;
        let mut builder = self
            .http
            .request(request.method.clone(), exchange.url.clone())
            .timeout(REPLY_TIMEOUT + request.hold);
        if let Some(token) = token {
            builder = builder.bearer_auth(token);
        }
        if request.is_write() {
            builder = builder.header("Idempotency-Key", &exchange.idempotency_key);
        }
        if let Some(etag) = &request.if_match {
            builder = builder.header(header::IF_MATCH, etag);
        }
        if request.if_absent {
            builder = builder.header(header::IF_NONE_MATCH, "*");
        }
        if request.method == Method::PATCH {
            builder = builder.header(header::CONTENT_TYPE, "application/merge-patch+json");
        }
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }

        // The deadline may cut the wait for a reply short, so this is noted first.
        let was_sent_before = exchange.was_sent.replace(true);
        let sent = builder.send().await;
        if sent.as_ref().is_err_and(reqwest::Error::is_connect) {
            exchange.was_sent.set(was_sent_before);
        } else {
            self.has_contact.set(true);
        }

        let no_answer = |error| explain(&self.url, &error);
        let response = sent.map_err(no_answer)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes().await.map_err(no_answer)?;
        reply::read(status, &headers, &body, token.unwrap_or_default())
    }
}
