//! A CA as a verifier trusts it.
//!
//! Go ignores name constraints on subjects, such as Active Directory writes. webpki would refuse every
//! certificate under them, so they are left out. Constraints on host names and addresses stay, and so
//! do all that are marked critical.

use rustls::{
    RootCertStore,
    pki_types::{CertificateDer, TrustAnchor},
};
use yasna::{ASN1Result, Tag, models::TaggedDerValue, tags::TAG_SEQUENCE};

/// The first byte of a `GeneralName` that is a `directoryName`.
const DIRECTORY_NAME: u8 = 0xa4;

/// The permitted names, or the excluded ones.
struct Subtrees {
    tag: Tag,
    subtrees: Vec<TaggedDerValue>,
}

/// `None` if the certificate cannot be read.
pub fn trust_anchor(certificate: &CertificateDer) -> Option<TrustAnchor<'static>> {
    let mut store = RootCertStore::empty();
    store.add(certificate.clone()).ok()?;
    let mut anchor = store.roots.pop()?;

    if let Some(constraints) = &anchor.name_constraints
        && !has_critical_constraints(certificate)?
    {
        let mut lists = read_constraints(constraints).ok()?;
        for list in &mut lists {
            let is_on_subjects =
                |subtree: &TaggedDerValue| subtree.value().starts_with(&[DIRECTORY_NAME]);
            list.subtrees.retain(|subtree| !is_on_subjects(subtree));
        }
        anchor.name_constraints = Some(write_constraints(&lists).into());
    }
    Some(anchor)
}

fn has_critical_constraints(der: &[u8]) -> Option<bool> {
    let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
    let constraints = certificate.name_constraints().ok()?;
    Some(constraints.is_some_and(|constraints| constraints.critical))
}

/// An anchor holds its constraints without the sequence around them.
fn read_constraints(contents: &[u8]) -> ASN1Result<Vec<Subtrees>> {
    let sequence = TaggedDerValue::from_tag_and_bytes(TAG_SEQUENCE, contents.into());
    let sequence = yasna::construct_der(|writer| writer.write_tagged_der(&sequence));
    yasna::parse_der(&sequence, |reader| {
        reader.collect_sequence_of(|list| {
            let tag = list.lookahead_tag()?;
            let subtrees = list.read_tagged_implicit(tag, |list| {
                list.collect_sequence_of(|subtree| subtree.read_tagged_der())
            })?;
            Ok(Subtrees { tag, subtrees })
        })
    })
}

fn write_constraints(lists: &[Subtrees]) -> Vec<u8> {
    yasna::construct_der_seq(|contents| {
        for list in lists {
            contents.next().write_tagged_implicit(list.tag, |writer| {
                writer.write_sequence(|sequence| {
                    for subtree in &list.subtrees {
                        sequence.next().write_tagged_der(subtree);
                    }
                });
            });
        }
    })
}
