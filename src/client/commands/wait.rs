//! `wait`: follows operations that were started earlier.

use std::time::Duration;

use uuid::Uuid;

use crate::client::{
    api::Request,
    change::{Change, ChangeOptions, ChangeOutput, parse_timeout},
    error::Result,
    format::Syntax,
    session::Session,
};

#[derive(clap::Args)]
pub struct Wait {
    /// The operations, as a change or `get operations` printed them
    #[arg(required = true, value_name = "ID")]
    ids: Vec<Uuid>,
    /// Wait for at most this long, such as 10m. The default is an hour
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    /// Print each operation when it has ended
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Syntax>,
}

impl Wait {
    pub async fn run(self, session: &Session) -> Result {
        let options = ChangeOptions {
            wait: true,
            timeout: self.timeout,
            yes: false,
            output: self.output.map(|syntax| match syntax {
                Syntax::Json => ChangeOutput::Json,
                Syntax::Yaml => ChangeOutput::Yaml,
            }),
        };
        let change = Change::begin(session, &options);
        let mut operations = Vec::new();
        for id in self.ids {
            let request = Request::at(&["operations", &id.to_string()]);
            operations.push(session.api.fetch(&request).await?);
        }
        change.wait_for(operations).await
    }
}
