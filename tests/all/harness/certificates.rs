//! CAs as people make them.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::commands::run;

const SCRIPT: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/certificates/make-cas.sh"
);

/// The CAs that `make-cas.sh` names.
pub struct SampleCas(pub TempDir);

impl SampleCas {
    pub async fn make() -> Self {
        let folder = tempfile::tempdir().unwrap();
        run(SCRIPT, &[folder.path().to_str().unwrap()]).await;
        Self(folder)
    }

    pub fn read(&self, name: &str, file: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name).join(file)).unwrap()
    }

    /// The values of a `caSecret`.
    pub fn secret(&self, name: &str) -> Value {
        json!({"tls.crt": self.read(name, "tls.crt"), "tls.key": self.read(name, "tls.key")})
    }
}
