//! A seeded load of every kind of write, and what etcd itself says that it held along the way.
//!
//! The checkpoints come from plain reads, not from a watch, so they share no mistake with the recorder.

use std::{collections::BTreeSet, time::Duration};

use etcd_client::{
    Client, DeleteOptions, Error, GetOptions, LeaseGrantOptions, PutOptions, Txn, TxnOp,
};
use fastrand::Rng;

use super::{etcd::Etcd, wait::until};

const KEYS: u32 = 60;
const STEPS_PER_CHECKPOINT: usize = 25;

/// The whole of a cluster's data at one revision.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    pub revision: i64,
    /// A line for each key, with a hash for its value.
    pub keys: Vec<String>,
    /// The leases that those keys have.
    leases: Vec<i64>,
}

impl Checkpoint {
    /// Zero is the present revision.
    pub async fn read(client: &Client, revision: i64) -> Result<Self, Error> {
        let options = GetOptions::new().with_all_keys().with_revision(revision);
        let mut reader = client.kv_client().max_decoding_message_size(usize::MAX);
        let reply = reader.get("", Some(options)).await?;
        let describe = |pair: &etcd_client::KeyValue| {
            let value = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, pair.value());
            format!(
                "{} = {:.16}, version {}, created {}, modified {}, lease {}",
                pair.key().escape_ascii(),
                hex::encode(value),
                pair.version(),
                pair.create_revision(),
                pair.mod_revision(),
                pair.lease()
            )
        };
        let leases = reply.kvs().iter().map(|pair| pair.lease());
        Ok(Self {
            revision: if revision == 0 {
                reply.header().unwrap().revision()
            } else {
                revision
            },
            keys: reply.kvs().iter().map(describe).collect(),
            leases: leases.filter(|lease| *lease != 0).collect(),
        })
    }

    pub async fn of(etcd: &Etcd<'_>) -> Self {
        let read = async || Self::read(&etcd.client().await, 0).await;
        until("etcd is read", read, Result::is_ok).await.unwrap()
    }

    /// Checks that a restored etcd has exactly these keys, and their leases.
    pub async fn check(&self, restored: &Client) {
        let found = Self::read(restored, 0).await.unwrap();
        assert_eq!(found.keys, self.keys, "at revision {}", self.revision);
        assert!(found.revision >= self.revision);
        for lease in &self.leases {
            let answer = restored.clone().lease_time_to_live(*lease, None).await;
            assert!(answer.unwrap().ttl() > 0, "the lease {lease} is missing");
        }
    }
}

pub struct History {
    random: Rng,
    client: Client,
    /// Those that have been granted, and not revoked.
    leases: BTreeSet<i64>,
    compacted: i64,
    /// Compaction lags by this many checkpoints. With none, there is no compaction.
    pub compacts_behind: Option<usize>,
    pub checkpoints: Vec<Checkpoint>,
}

impl History {
    pub async fn begin(etcd: &Etcd<'_>, seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            client: etcd.client().await,
            leases: BTreeSet::new(),
            compacted: 0,
            compacts_behind: None,
            checkpoints: Vec::new(),
        }
    }

    /// Adds so many checkpoints, each at a random revision of the writes before it.
    pub async fn write(&mut self, etcd: &Etcd<'_>, checkpoints: usize) {
        let wanted = self.checkpoints.len() + checkpoints;
        for _ in 0..checkpoints + 50 {
            if self.checkpoints.len() == wanted {
                return;
            }
            // The cluster may be restarting, or have new certificates.
            if self.write_to_checkpoint().await.is_err() {
                self.client = etcd.client().await;
            }
        }
        panic!("etcd keeps refusing the load");
    }

    /// Writes until `work` is done.
    pub async fn write_during<T>(&mut self, etcd: &Etcd<'_>, work: impl Future<Output = T>) -> T {
        let writing = async {
            let mut ticks = tokio::time::interval(Duration::from_secs(2));
            loop {
                ticks.tick().await;
                self.write(etcd, 1).await;
            }
        };
        tokio::select! {
            result = work => result,
            () = writing => unreachable!(),
        }
    }

    /// So many of the checkpoints, the last one among them.
    pub fn sample(&mut self, count: usize) -> Vec<Checkpoint> {
        let (last, others) = self.checkpoints.split_last().unwrap();
        let mut sample = self
            .random
            .choose_multiple(others.iter().cloned(), count - 1);
        sample.push(last.clone());
        sample
    }

    async fn revision(&mut self) -> Result<i64, Error> {
        Ok(self
            .client
            .get("k", None)
            .await?
            .header()
            .unwrap()
            .revision())
    }

    async fn write_to_checkpoint(&mut self) -> Result<(), Error> {
        let first = self.revision().await?;
        for _ in 0..STEPS_PER_CHECKPOINT {
            self.step().await?;
        }
        let last = self.revision().await?;
        let checkpoint = Checkpoint::read(&self.client, self.random.i64(first..=last)).await?;

        let behind = self
            .compacts_behind
            .and_then(|count| self.checkpoints.iter().nth_back(count));
        if let Some(old) = behind.filter(|old| old.revision > self.compacted) {
            self.compacted = old.revision;
            self.client.compact(old.revision, None).await?;
        }
        self.checkpoints.push(checkpoint);
        Ok(())
    }

    async fn step(&mut self) -> Result<(), Error> {
        let (key, other) = (self.key(), self.key());
        match self.random.u8(..100) {
            0..40 => {
                let value = self.value(200);
                self.client.put(key, value, None).await?;
            }
            40..42 => {
                let value = self.value(600_000);
                self.client.put(key, value, None).await?;
            }
            42..54 => drop(self.client.delete(key, None).await?),
            54..58 => {
                let prefix = &key[..key.len() - 2];
                self.client
                    .delete(prefix, Some(DeleteOptions::new().with_prefix()))
                    .await?;
            }
            58..72 => {
                let operations = [
                    TxnOp::put([&key[..], b"/a"].concat(), self.value(50), None),
                    TxnOp::put([&key[..], b"/b"].concat(), "", None),
                    TxnOp::delete(other, None),
                ];
                self.client.txn(Txn::new().and_then(operations)).await?;
            }
            // One revision that both puts and deletes a key. etcd takes that only in nested transactions.
            72..77 => {
                let nest = |operation| TxnOp::txn(Txn::new().and_then([operation]));
                let put = TxnOp::put(key.clone(), "fleeting", None);
                let both = Txn::new().and_then([nest(put), nest(TxnOp::delete(key, None))]);
                match self.client.txn(both).await {
                    Err(error) if error.to_string().contains("duplicate key") => {}
                    result => drop(result?),
                }
            }
            77..95 => {
                let options = PutOptions::new().with_lease(self.lease().await?);
                self.client.put(key, "leased", Some(options)).await?;
            }
            _ => {
                if let Some(lease) = self.leases.pop_first() {
                    self.client.lease_revoke(lease).await?;
                }
            }
        }
        Ok(())
    }

    /// Not all keys are text.
    fn key(&mut self) -> Vec<u8> {
        let number = self.random.u32(..KEYS);
        [format!("load/{number:02}").as_bytes(), &[0xff]].concat()
    }

    fn value(&mut self, most_bytes: usize) -> Vec<u8> {
        let mut value = vec![0; self.random.usize(..most_bytes)];
        self.random.fill(&mut value);
        value
    }

    async fn lease(&mut self) -> Result<i64, Error> {
        if let Some(lease) = self
            .random
            .choice(&self.leases)
            .filter(|_| self.random.bool())
        {
            return Ok(*lease);
        }
        let (id, ttl) = (self.random.i64(1..), self.random.i64(3600..7200));
        let options = LeaseGrantOptions::new().with_id(id);
        self.client.lease_grant(ttl, Some(options)).await?;
        self.leases.insert(id);
        Ok(id)
    }
}
