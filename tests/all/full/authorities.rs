//! Real etcd, and so Go, on the CAs that openssl and cfssl make.

use futures::{StreamExt, stream};

use crate::harness::*;

/// A root with cfssl's default key, and an intermediate with an RSA key under it.
const CFSSL: &str = r#"
    mkdir cfssl-root cfssl-intermediate
    cfssl gencert -initca - <<<'{"CN": "root", "names": [{"O": "a"}, {"O": "b"}]}' | cfssljson -bare root
    cfssl genkey -initca - <<<'{"CN": "etcd", "key": {"algo": "rsa", "size": 4096}}' | cfssljson -bare etcd
    echo '{"signing": {"default": {"expiry": "720h", "usages": ["cert sign"], "ca_constraint": {"is_ca": true}}}}' >config
    cfssl sign -ca root.pem -ca-key root-key.pem -config config etcd.csr | cfssljson -bare etcd
    cp root.pem cfssl-root/tls.crt; cp root-key.pem cfssl-root/tls.key
    cat etcd.pem root.pem >cfssl-intermediate/tls.crt; cp etcd-key.pem cfssl-intermediate/tls.key
    cp root.pem cfssl-root/root.crt; cp root.pem cfssl-intermediate/root.crt
"#;

#[tokio::test]
async fn etcd_serves_clients_that_trust_only_the_root_of_each_kind_of_ca() {
    let (tapestry, cas) = tokio::join!(Tapestry::start(), SampleCas::make());
    let listed = shell(&format!(
        "cd {}\n{CFSSL}\nls -d */ | grep -v bad-",
        cas.0.path().display()
    ))
    .await;
    let names: Vec<_> = listed
        .lines()
        .map(|line| line.trim_end_matches('/'))
        .collect();
    assert_eq!(names.len(), 20);

    let check = async |name: &str| {
        tapestry.secret(name, cas.secret(name)).await;
        let tls = json!({"autoTLS": false, "caSecret": name});
        let spec = json!({"size": 1, "version": newest("3.7"), "security": {"tls": tls}});
        let etcd = Etcd::create(&tapestry, name, spec).await;
        let files = etcd.files().await;
        std::fs::write(files.path().join("ca"), cas.read(name, "root.crt")).unwrap();
        let put = async || etcd.etcdctl_with(&files, "put k v").await;
        until(&format!("{name} serves"), put, Result::is_ok)
            .await
            .unwrap();
        tapestry.delete(&etcd.path).await;
    };
    stream::iter(names).for_each_concurrent(4, check).await;
}
