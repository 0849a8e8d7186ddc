//! `logout`, `whoami` and `context`.

use jiff::Timestamp;

use crate::{
    client::{
        api::Request,
        error::{Error, Result},
        format::{self, Columns, NONE, Syntax},
        resource::read,
        session::Session,
        sign_in::{claims::end_of, config::ConfigFile, destination::Asked, issuer::Issuer},
        terminal::{print, say},
    },
    model::replies::Me,
};

#[derive(clap::Args)]
pub struct Logout {
    /// Delete the context too
    #[arg(long)]
    forget: bool,
}

impl Logout {
    pub async fn run(self, asked: &Asked) -> Result {
        let mut locked = ConfigFile::locate()?.lock()?;
        let config = &mut locked.config;
        let name = asked.context.clone().or(config.current_context.clone());
        let name = name.ok_or(Error::refused("there is no current context"))?;

        let context = config.context_mut(&name)?;
        context.token = None;
        let (renewal, ca) = (context.renewal.take(), context.ca.clone());
        if self.forget {
            config.contexts.remove(&name);
            config.current_context.take_if(|current| *current == name);
        }
        // The tokens go first, so that they are gone from here whatever the issuer does.
        locked.save()?;
        say(format!("Signed out of the context {name}"));

        if let Some(renewal) = renewal {
            let issuer = Issuer {
                registration: &renewal.registration,
                ca: ca.as_deref(),
            };
            if let Err(error) = issuer.revoke(&renewal.refresh_token).await {
                say(format!(
                    "warning: the issuer has not revoked the sign-in: {error}"
                ));
            }
        }
        if asked.token.is_some() {
            say("warning: TAPESTRY_TOKEN is still set");
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Whoami {
    /// Print the server's reply
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Syntax>,
    /// Print the token, and nothing else
    #[arg(long, conflicts_with = "output")]
    show_token: bool,
}

impl Whoami {
    pub async fn run(self, session: &Session) -> Result {
        let reply = session.api.send(&Request::at(&["me"])).await?.body;
        let token = match &session.api.bearer {
            Some(bearer) => bearer.token().await?,
            None => String::new(),
        };
        let text = match self.output {
            Some(syntax) => syntax.document(&reply),
            None if self.show_token => token,
            None => describe(session, read(&reply)?, end_of(&token)),
        };
        print(text)?;
        Ok(())
    }
}

fn describe(session: &Session, me: Me, token_end: Option<Timestamp>) -> String {
    let context = session.context.clone();
    let token_end = token_end.map(|end| format::time_and_distance(end, Timestamp::now()));
    let rows = [
        ("Subject", me.subject),
        ("Roles", format::cell(Some(&me.roles.into()))),
        ("Server", session.api.url.to_string()),
        (
            "Context",
            context.unwrap_or("none: the token is TAPESTRY_TOKEN".into()),
        ),
        ("Namespace", session.namespace.clone()),
        ("Token ends", token_end.unwrap_or(NONE.into())),
    ];
    Columns::default().lay_out(&rows.map(|(name, value)| vec![name.into(), value]))
}

#[derive(clap::Args)]
pub struct Contexts {
    /// The context to make the current one. With -n, that becomes its namespace
    name: Option<String>,
}

impl Contexts {
    pub fn run(self, asked: &Asked) -> Result {
        let file = ConfigFile::locate()?;
        let named = self
            .name
            .or(asked.context.clone().filter(|_| asked.is_context_a_flag));
        if named.is_none() && asked.namespace.is_none() {
            return list(&file);
        }

        let mut locked = file.lock()?;
        let name = named
            .clone()
            .or(asked.context.clone())
            .or(locked.config.current_context.clone());
        let name = name.ok_or(Error::refused("there is no current context"))?;
        let context = locked.config.context_mut(&name)?;
        context.namespace = asked.namespace.clone().or(context.namespace.take());
        let namespace = context.namespace.as_deref().unwrap_or("default");
        let place = format!("{}, in the namespace {namespace}", context.url);
        if named.is_some() {
            locked.config.current_context = named;
        }
        locked.save()?;
        say(format!("The context {name} goes to {place}"));
        if let Some(other) = asked.context.as_ref().filter(|other| **other != name) {
            say(format!(
                "warning: TAPESTRY_CONTEXT is {other}, and overrides it"
            ));
        }
        Ok(())
    }
}

fn list(file: &ConfigFile) -> Result {
    let config = file.read()?;
    if config.contexts.is_empty() {
        say("There are no contexts; `tapestry login URL` makes one");
        return Ok(());
    }
    let rows = config.contexts.into_iter().map(|(name, context)| {
        let is_current = config.current_context.as_ref() == Some(&name);
        let sign_in = match (context.renewal, context.token) {
            (Some(_), _) => "renewed",
            (None, Some(_)) => "token",
            (None, None) => NONE,
        };
        vec![
            name,
            if is_current { "yes" } else { "no" }.into(),
            context.url.into(),
            context.namespace.unwrap_or(NONE.into()),
            sign_in.into(),
        ]
    });
    let header = ["NAME", "CURRENT", "SERVER", "NAMESPACE", "SIGN-IN"];
    print(format::table(&header, rows))?;
    Ok(())
}
