//! `credentials`: writes what a client needs to files, and prints the variables that etcdctl reads.
//! No key or password is printed.

use std::{
    fs,
    path::{self, Path, PathBuf},
};

use jiff::Timestamp;
use x509_parser::pem::parse_x509_pem;

use crate::{
    client::{
        api::Request,
        error::{Error, Result},
        files::{self, Readers},
        format::{self, shell_word},
        names,
        session::Session,
        terminal::{self, is_control, print, say},
    },
    model::{
        kind::{Key, Kind},
        replies::Credentials,
    },
};

const PASSWORD_FILE: &str = "password";

#[derive(clap::Args)]
pub struct SaveCredentials {
    /// A cluster, for its root credentials, or a user. Where both have the name, give KIND/NAME
    name: String,
    /// The folder for the files. It is made if need be
    #[arg(long)]
    dir: PathBuf,
    /// Give the endpoints inside Kubernetes, although the cluster has some outside
    #[arg(long)]
    internal: bool,
    /// Do not ask before overwriting a private key that is something else's
    #[arg(short, long)]
    yes: bool,
}

/// One of the files, and the variable that names it.
struct PemFile<'a> {
    name: &'static str,
    variable: &'static str,
    content: &'a Option<String>,
    readers: Readers,
}

impl SaveCredentials {
    pub async fn run(self, session: &Session) -> Result {
        let folder =
            path::absolute(&self.dir).map_err(|error| Error::refused(error).at("--dir"))?;
        if folder.to_str().is_none_or(|text| text.contains(is_control)) {
            return Err(Error::refused(
                "--dir has a character that cannot be printed for a shell",
            ));
        }
        let key = self.key(session).await?;
        let request = Request::resource(&key).below(&["credentials"]);
        let credentials: Credentials = session.api.fetch(&request).await?;

        if has_foreign_key(&folder, &credentials) {
            let path = folder.join("tls.key");
            say(format!(
                "{} is a private key that does not look like an earlier one of these. It will be overwritten.",
                path.display()
            ));
            if !self.yes {
                terminal::confirm("Go on?")?;
            }
        }
        write_files(&folder, &credentials)?;
        match credentials.not_after {
            Some(end) => say(format!(
                "The credentials of {key} are in {}. They end at {}",
                folder.display(),
                format::time_and_distance(end, Timestamp::now())
            )),
            None => say(format!("{key} has no TLS, so it has no certificates")),
        }
        if credentials.external_endpoints.is_empty() {
            say("The endpoints can be reached only inside its Kubernetes cluster");
        }
        print(self.exports(&folder, &credentials))?;
        Ok(())
    }

    /// Someone who means a user must not get `root` for a likeness of names.
    async fn key(&self, session: &Session) -> Result<Key> {
        let kinds = [Kind::EtcdCluster, Kind::EtcdUser];
        let name = &self.name;
        if name.contains('/') {
            return names::key(name, &kinds, &session.namespace);
        }

        let mut found = Vec::new();
        for kind in kinds {
            found.extend(
                session
                    .api
                    .find(&kind.key(&session.namespace, name))
                    .await?,
            );
        }
        match found.as_slice() {
            [only] => Ok(only.key.clone()),
            [] => Err(Error::refused(format!(
                "the namespace {} has no cluster and no user named {name}",
                session.namespace
            ))),
            _ => Err(Error::refused(format!(
                "a cluster and a user have that name; give cluster/{name} or user/{name}"
            ))),
        }
    }

    fn exports(&self, folder: &Path, credentials: &Credentials) -> String {
        let path_of = |name| shell_word(&folder.join(name).to_string_lossy());
        let mut endpoints = &credentials.external_endpoints;
        if self.internal || endpoints.is_empty() {
            endpoints = &credentials.endpoints;
        }

        let mut variables = vec![("ETCDCTL_ENDPOINTS", Some(shell_word(&endpoints.join(","))))];
        for file in pem_files(credentials) {
            variables.push((
                file.variable,
                file.content.as_ref().map(|_| path_of(file.name)),
            ));
        }
        let has_password = credentials.password.is_some();
        let user = credentials.username.as_deref().filter(|_| has_password);
        let password = format!("\"$(cat {})\"", path_of(PASSWORD_FILE));
        variables.push(("ETCDCTL_USER", user.map(shell_word)));
        variables.push(("ETCDCTL_PASSWORD", has_password.then_some(password)));

        let mut lines = Vec::new();
        for (name, value) in variables {
            match value {
                Some(value) => lines.push(format!("export {name}={value}")),
                // It is left from other credentials. etcdctl takes an empty variable for none.
                None if std::env::var_os(name).is_some() => lines.push(format!("export {name}=''")),
                None => {}
            }
        }
        lines.join("\n")
    }
}

fn pem_files(credentials: &Credentials) -> [PemFile<'_>; 3] {
    [
        PemFile {
            name: "ca.crt",
            variable: "ETCDCTL_CACERT",
            content: &credentials.ca,
            readers: Readers::Anyone,
        },
        PemFile {
            name: "tls.crt",
            variable: "ETCDCTL_CERT",
            content: &credentials.certificate,
            readers: Readers::Anyone,
        },
        PemFile {
            name: "tls.key",
            variable: "ETCDCTL_KEY",
            content: &credentials.key,
            readers: Readers::Owner,
        },
    ]
}

/// People keep their own CAs under the same names. Earlier credentials are known by a certificate that
/// is no CA, and has the subject or the issuer of the new one.
fn has_foreign_key(folder: &Path, credentials: &Credentials) -> bool {
    let read = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
    let Some(certificate) = &credentials.certificate else {
        return false;
    };
    read("tls.key").contains("PRIVATE KEY")
        && is_forerunner(&read("tls.crt"), certificate) != Some(true)
}

/// `None` if either cannot be read.
fn is_forerunner(old: &str, new: &str) -> Option<bool> {
    let (_, old) = parse_x509_pem(old.as_bytes()).ok()?;
    let (_, new) = parse_x509_pem(new.as_bytes()).ok()?;
    let (old, new) = (old.parse_x509().ok()?, new.parse_x509().ok()?);
    Some(!old.is_ca() && (old.subject() == new.subject() || old.issuer() == new.issuer()))
}

fn write_files(folder: &Path, credentials: &Credentials) -> Result {
    files::make_private_folder(folder)?;
    for file in pem_files(credentials) {
        if let Some(content) = file.content {
            files::write(&folder.join(file.name), content, file.readers)?;
        }
    }
    if let Some(password) = &credentials.password {
        files::write(&folder.join(PASSWORD_FILE), password, Readers::Owner)?;
    }
    Ok(())
}
