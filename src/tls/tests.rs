//! Keys and signatures as openssl makes them.

use std::{fs, process::Command, time::Duration};

use rsa::pkcs1::{RsaPrivateKeyRef, UintRef, der::Encode};
use rustls::{
    ClientConfig, ClientConnection, ConnectionCommon, RootCertStore, ServerConfig,
    ServerConnection, SupportedProtocolVersion,
    client::danger::ServerCertVerifier,
    pki_types::{CertificateDer, PrivateKeyDer, UnixTime, pem::PemObject},
    version::{TLS12, TLS13},
};
use tempfile::TempDir;

use super::*;

const SHORT_RSA: &str = "genrsa 1024";
const THREE_PRIMES: &str = "genrsa -traditional -primes 3 2048";
const P224: &str = "ecparam -name secp224r1 -genkey";
const P256: &str = "ecparam -name prime256v1 -genkey";
const PSS: &str = "-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest";

/// A CA and a server's certificate. Each argument goes to openssl.
struct Chain(TempDir);

impl Chain {
    fn new(make_ca_key: &str, how_to_sign: &str, make_key: &str) -> Self {
        let script = format!(
            "openssl {make_ca_key} > ca.key; openssl {make_key} > key
             openssl req -x509 -key ca.key -subj /CN=ca -out ca.crt
             openssl req -x509 -key key -subj /CN=server -CA ca.crt -CAkey ca.key {how_to_sign} \
                -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:server -out crt"
        );
        Self::made_by(&script)
    }

    /// A root, an intermediate and a server's certificate, each with these options of openssl.
    /// `renewed.crt` is the root without its options.
    fn with_link(root: &str, link: &str, server: &str) -> Self {
        Self::made_by(&format!(
            "openssl {P256} > ca.key; openssl {P256} > link.key; openssl {P256} > key
             openssl req -x509 -key ca.key -subj /CN=ca {root} -out ca.crt
             openssl req -x509 -key ca.key -subj /CN=ca -out renewed.crt
             openssl req -x509 -key link.key -subj /CN=link -CA ca.crt -CAkey ca.key {link} -out link.crt
             openssl req -x509 -key key -subj /CN=server -CA link.crt -CAkey link.key {server} \
                -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:server -out server.crt
             cat server.crt link.crt > crt"
        ))
    }

    fn trust_too(&self, file: &str) {
        let read = |name| fs::read(self.0.path().join(name)).unwrap();
        let bundle = [read("ca.crt"), read(file)].concat();
        fs::write(self.0.path().join("ca.crt"), bundle).unwrap();
    }

    fn made_by(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&folder);
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        Self(folder)
    }

    fn read<T: PemObject>(&self, file: &str) -> T {
        T::from_pem_slice(&fs::read(self.0.path().join(file)).unwrap()).unwrap()
    }

    /// Whether the chain in `crt` may serve as `name` at `now`, to a client that trusts `ca.crt`.
    fn verify(&self, name: &str, now: UnixTime) -> Result<(), rustls::Error> {
        let trusted = Trusted::File(self.0.path().join("ca.crt"));
        let name = name.try_into().unwrap();
        let chain = CertificateDer::pem_file_iter(self.0.path().join("crt")).unwrap();
        let chain: Vec<_> = chain.map(Result::unwrap).collect();
        trusted.verify_server_cert(&chain[0], &chain[1..], &name, &[], now)?;
        Ok(())
    }

    fn shake_hands(&self, version: &'static SupportedProtocolVersion) -> Result<(), rustls::Error> {
        let server = ServerConfig::builder_with_provider(provider().into())
            .with_protocol_versions(&[version])?
            .with_no_client_auth()
            .with_single_cert(vec![self.read("crt")], self.read("key"))?;
        let mut roots = RootCertStore::empty();
        roots.add(self.read::<CertificateDer>("ca.crt"))?;
        let client = ClientConfig::builder_with_provider(provider().into())
            .with_protocol_versions(&[version])?
            .with_root_certificates(roots)
            .with_no_client_auth();

        let mut server = ServerConnection::new(server.into())?;
        let mut client = ClientConnection::new(client.into(), "server".try_into().unwrap())?;
        for _ in 0..3 {
            deliver(&mut client, &mut server)?;
            deliver(&mut server, &mut client)?;
        }
        assert!(!client.is_handshaking());
        Ok(())
    }
}

fn deliver<A, B>(
    from: &mut ConnectionCommon<A>,
    to: &mut ConnectionCommon<B>,
) -> Result<(), rustls::Error> {
    let mut bytes = Vec::new();
    while from.wants_write() {
        from.write_tls(&mut bytes).unwrap();
    }
    let mut unread = bytes.as_slice();
    while !unread.is_empty() {
        to.read_tls(&mut unread).unwrap();
        to.process_new_packets()?;
    }
    Ok(())
}

#[test]
fn a_rare_ca_is_believed_with_each_hash_and_padding_and_another_of_its_name_is_not() {
    let mut kinds = vec![(SHORT_RSA, format!("-sha256 {PSS}"))];
    for hash in ["-sha256", "-sha384", "-sha512"] {
        kinds.push((SHORT_RSA, hash.into()));
        kinds.push(("genrsa 1536", format!("{hash} {PSS}")));
        kinds.push((P224, hash.into()));
    }
    for (make_ca_key, how_to_sign) in kinds {
        let chain = Chain::new(make_ca_key, &how_to_sign, P256);
        let outcome = chain.shake_hands(&TLS13);
        assert_eq!(outcome, Ok(()), "{make_ca_key} {how_to_sign}");

        let other = Chain::new(make_ca_key, &how_to_sign, P256);
        fs::copy(other.0.path().join("ca.crt"), chain.0.path().join("ca.crt")).unwrap();
        let error = chain.shake_hands(&TLS13).unwrap_err();
        assert_eq!(error, rustls::CertificateError::BadSignature.into());
    }
}

#[test]
fn a_rare_rsa_key_makes_a_handshake_in_both_versions() {
    for make_key in [SHORT_RSA, THREE_PRIMES] {
        let chain = Chain::new(P256, "", make_key);
        assert_eq!(chain.shake_hands(&TLS12), Ok(()), "{make_key}");
        assert_eq!(chain.shake_hands(&TLS13), Ok(()), "{make_key}");
    }
}

#[test]
fn what_go_refuses_is_refused() {
    for chain in [
        Chain::new("genrsa 768", "", P256),
        Chain::new(SHORT_RSA, "-sha1", P256),
        Chain::new(P256, "", "genrsa 768"),
        Chain::new(P256, "", P224),
    ] {
        assert!(chain.shake_hands(&TLS13).is_err());
    }
}

#[test]
fn a_damaged_key_is_refused_or_is_still_the_same_key() {
    let mut random = fastrand::Rng::with_seed(1);
    for make_key in [SHORT_RSA, THREE_PRIMES, P224] {
        let good: PrivateKeyDer = Chain::new(P256, "", make_key).read("key");
        let public_key = RareKey::read(good.secret_der()).unwrap().public_key();
        for _ in 0..100 {
            let mut bytes = good.secret_der().to_vec();
            let place = random.usize(..bytes.len());
            bytes[place] = random.u8(..);
            if let Some(key) = RareKey::read(&bytes) {
                assert_eq!(key.public_key(), public_key, "{make_key}: byte {place}");
            }
        }
    }
}

#[test]
fn a_key_with_forged_numbers_is_refused() {
    let good: PrivateKeyDer = Chain::new(P256, "", "genrsa -traditional 1024").read("key");
    let parts = RsaPrivateKeyRef::try_from(good.secret_der()).unwrap();
    let huge = vec![0xff; 500_000];
    for bytes in [&[0][..], &[1], &[2], &huge] {
        let number = UintRef::new(bytes).unwrap();
        let mut forgeries = [(); 4].map(|()| parts.clone());
        forgeries[0].modulus = number;
        forgeries[1].public_exponent = number;
        forgeries[2].private_exponent = number;
        forgeries[3].prime1 = number;
        forgeries[3].prime2 = parts.modulus;
        for forged in forgeries {
            assert!(RareKey::read(&forged.to_der().unwrap()).is_none());
        }
    }
}

#[test]
fn a_trusted_certificate_serves_only_under_its_name_in_its_time_and_for_its_purpose() {
    let self_signed = |options| {
        Chain::made_by(&format!(
            "openssl {P256} > key
             openssl req -x509 -key key -subj /CN=server -addext subjectAltName=DNS:server \
                {options} | tee ca.crt > crt"
        ))
    };
    let (chain, other) = (self_signed(""), self_signed(""));
    let for_clients = self_signed("-addext extendedKeyUsage=clientAuth");
    let now = UnixTime::now();
    assert_eq!(chain.verify("server", now), Ok(()));

    let at = |seconds| UnixTime::since_unix_epoch(Duration::from_secs(seconds));
    let mut refusals = vec![
        (chain.verify("other", now), "not valid for name"),
        (chain.verify("server", at(0)), "NotValidYet"),
        (chain.verify("server", at(2 * now.as_secs())), "Expired"),
        (for_clients.verify("server", now), "InvalidPurpose"),
    ];
    fs::copy(other.0.path().join("ca.crt"), chain.0.path().join("ca.crt")).unwrap();
    refusals.push((chain.verify("server", now), "invalid peer certificate"));
    for (outcome, words) in refusals {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn only_constraints_on_subjects_that_are_not_critical_are_ignored() {
    for (constraints, is_believed) in [
        ("permitted;dirName:company", true),
        ("permitted;dirName:company,permitted;DNS:server", true),
        ("permitted;dirName:company,permitted;DNS:other", false),
        ("critical,permitted;dirName:company", false),
    ] {
        let chain = Chain::made_by(&format!(
            "printf '%s\\n' [req] distinguished_name=company [company] O=company > config
             openssl {P256} > key
             openssl req -x509 -key key -subj /CN=ca -config config -out ca.crt \
                -addext basicConstraints=CA:TRUE -addext 'nameConstraints={constraints}'
             openssl req -x509 -key key -subj /CN=server -CA ca.crt -CAkey key -out crt \
                -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:server"
        ));
        let outcome = chain.verify("server", UnixTime::now());
        assert_eq!(outcome.is_ok(), is_believed, "{constraints}: {outcome:?}");
    }
}

#[test]
fn a_root_or_an_intermediate_that_may_not_sign_is_named_as_the_cause() {
    const FIT: &str = "";
    const ENDED: &str = "-days 1";
    let chain = |root, link| Chain::with_link(root, link, "");
    let in_two_days = Duration::from_secs(UnixTime::now().as_secs() + 2 * 86_400);
    let verify = |chain: &Chain| chain.verify("server", UnixTime::since_unix_epoch(in_two_days));
    assert_eq!(verify(&chain(FIT, FIT)), Ok(()));

    let no_signing = "-addext keyUsage=digitalSignature";
    for (root, intermediate) in [
        (ENDED, FIT),
        ("-addext basicConstraints=CA:FALSE", FIT),
        ("-addext extendedKeyUsage=clientAuth", FIT),
        (no_signing, FIT),
        (FIT, no_signing),
    ] {
        let outcome = verify(&chain(root, intermediate));
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains("may not sign"), "{root}: {message}");
    }

    let renewed = chain(ENDED, FIT);
    renewed.trust_too("renewed.crt");
    assert_eq!(verify(&renewed), Ok(()));
}

#[test]
fn a_link_that_rustls_refuses_is_believed_once_it_is_trusted() {
    let any_purpose = "-addext extendedKeyUsage=anyExtendedKeyUsage";
    let policies = "-addext certificatePolicies=critical,1.2.3.4";
    for (link, server, refused) in [("", any_purpose, "server.crt"), (policies, "", "link.crt")] {
        let chain = Chain::with_link("", link, server);
        assert!(chain.verify("server", UnixTime::now()).is_err());
        chain.trust_too(refused);
        assert_eq!(chain.verify("server", UnixTime::now()), Ok(()));
    }
}
