//! Why a kubeconfig is refused. No message quotes a credential.

use crate::model::document::DocumentError;

const FLATTEN: &str =
    "make a self-contained kubeconfig with `kubectl config view --flatten --minify`";
const USE_TOKEN: &str = "use a service-account token instead";
const ALLOW_INSECURE: &str =
    "the server's setting TAPESTRY_ALLOW_INSECURE_KUBECONFIGS would allow it";

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("invalid kubeconfig format: {0}")]
pub struct KubeconfigError(Defect);

impl From<Defect> for KubeconfigError {
    fn from(defect: Defect) -> Self {
        Self(defect)
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Defect {
    // The file.
    #[error(transparent)]
    Document(#[from] DocumentError),
    #[error("the whole file is in base64; decode it first")]
    FileInBase64,
    #[error("it is not a kubeconfig: it has no clusters, users and contexts")]
    NotAKubeconfig,
    #[error("it has no contexts")]
    NoContexts,
    #[error("it has several contexts and none is current; set spec.context to one of {names}")]
    AmbiguousContext { names: String },
    #[error("--context must name one of its contexts: {names}")]
    ContextNotChosen { names: String },
    #[error("it has no {section} named {name:?}")]
    NoSuchEntry { section: &'static str, name: String },
    #[error("the context {context:?} names no {section}")]
    IncompleteContext {
        context: String,
        section: &'static str,
    },

    // A field of the cluster or the user.
    #[error("{field} names a file, which Tapestry never reads; {FLATTEN}")]
    NamesFile { field: &'static str },
    #[error("{field} is {placeholder}, as `kubectl config view` prints it; {FLATTEN}")]
    Redacted {
        field: &'static str,
        placeholder: String,
    },
    #[error("{field} names the file {path}, which cannot be read: {cause}")]
    UnreadableFile {
        field: &'static str,
        path: String,
        cause: String,
    },
    #[error("{field} is not base64")]
    NotBase64 { field: &'static str },
    #[error("{field} holds no PEM certificate")]
    NoCertificate { field: &'static str },

    // The cluster.
    #[error("the cluster's server is not a URL such as https://example.com:6443")]
    InvalidServer,
    #[error("the server's URL carries a credential or a query; {USE_TOKEN}")]
    CredentialInUrl,
    #[error(
        "the server uses plain http, which would expose the credential; \
         use https ({ALLOW_INSECURE})"
    )]
    PlainHttp,
    #[error(
        "insecure-skip-tls-verify would expose the credential; \
         give certificate-authority-data ({ALLOW_INSECURE})"
    )]
    SkipsTlsVerification,
    #[error("proxy-url is not an http, https or socks5 URL")]
    InvalidProxy,

    // The user.
    #[error("the user runs a command (exec), which Tapestry never does; {USE_TOKEN}")]
    Exec,
    #[error("the user has an auth-provider, which Tapestry never runs; {USE_TOKEN}")]
    AuthProvider,
    #[error("the user impersonates another (as), which Tapestry does not do; {USE_TOKEN}")]
    Impersonation,
    #[error("the token has a space, a line break or another character that no token has")]
    InvalidToken,
    #[error("client-key-data holds no unencrypted PEM private key")]
    NoPrivateKey,
    #[error("client-certificate-data and client-key-data must be given together")]
    UnpairedCertificate,
    #[error("the user has neither a token nor a client certificate; {USE_TOKEN}")]
    NoCredential,
}
