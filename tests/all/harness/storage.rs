use futures::TryStreamExt;
use object_store::{
    ObjectStore, ObjectStoreExt,
    aws::{AmazonS3, AmazonS3Builder},
};

use super::*;

/// A bucket in MinIO, with its keys in the tenant's Secret `s3`.
pub struct Bucket {
    name: String,
    store: AmazonS3,
}

impl Bucket {
    pub async fn create(tapestry: &Tapestry) -> Self {
        let name = tapestry.prefix.clone();
        sandbox(&["bucket", &name]).await;
        Self::put_keys(tapestry).await;
        let builder = AmazonS3Builder::new()
            .with_endpoint(variable("SANDBOX_S3_ENDPOINT"))
            .with_allow_http(true)
            .with_bucket_name(&name);
        Self {
            store: builder
                .with_access_key_id("sandbox")
                .with_secret_access_key("sandbox-secret")
                .build()
                .unwrap(),
            name,
        }
    }

    pub async fn put_keys(tapestry: &Tapestry) {
        tapestry.secret("s3", json!({"AWS_ACCESS_KEY_ID": "sandbox", "AWS_SECRET_ACCESS_KEY": "sandbox-secret\n"})).await;
    }

    /// The storage fields of a spec, with more.
    pub fn spec(&self, more: Value) -> Value {
        merged(
            json!({"storageType": "S3", "s3": {"bucket": self.name, "endpoint": variable("SANDBOX_S3_ENDPOINT"), "credentialsSecret": "s3"}}),
            more,
        )
    }

    pub async fn keys(&self) -> Vec<String> {
        self.store
            .list(None)
            .map_ok(|object| object.location.to_string())
            .try_collect()
            .await
            .unwrap()
    }

    pub async fn read(&self, key: &str) -> Vec<u8> {
        self.store
            .get(&key.into())
            .await
            .unwrap()
            .bytes()
            .await
            .unwrap()
            .into()
    }

    pub async fn write(&self, key: &str, bytes: Vec<u8>) {
        self.store.put(&key.into(), bytes.into()).await.unwrap();
    }
}
