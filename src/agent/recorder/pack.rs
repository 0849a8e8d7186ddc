//! Joins segments into one. A day would otherwise leave 43,200.

use object_store::{Error as StoreError, ObjectStoreExt, WriteMultipart};

use crate::agent::{
    error::Error,
    log::{
        catalog::path_in,
        folder::Folder,
        reader::SegmentReader,
        segment::{Segment, SegmentName},
    },
    storage::ObjectStorage,
};

pub fn packed_name(parts: &[Segment]) -> Option<SegmentName> {
    let (first, last) = (parts.first()?.name, parts.last()?.name);
    Some(SegmentName {
        last_revision: last.last_revision,
        last_time: last.last_time,
        ..first
    })
}

/// `parts` lead from one to the next. They are left in place until the pack has been read back.
pub async fn pack(folder: &Folder, timeline: &str, parts: &[Segment]) -> Result<(), Error> {
    let Some(name) = packed_name(parts) else {
        return Ok(());
    };
    let file = folder.0.inside(&path_in(timeline, &name.file()))?;
    let upload = file.client.put_multipart(&file.object).await;
    let mut output = WriteMultipart::new(upload.map_err(|error| file.explain(&error))?);

    if let Err(error) = copy_blocks(folder, timeline, parts, &file, &mut output).await {
        output.abort().await.ok();
        return Err(error);
    }
    match output.finish().await {
        // Another recorder was first.
        Ok(_) | Err(StoreError::AlreadyExists { .. } | StoreError::Precondition { .. }) => Ok(()),
        Err(error) => Err(file.explain(&error)),
    }
}

async fn copy_blocks(
    folder: &Folder,
    timeline: &str,
    parts: &[Segment],
    file: &ObjectStorage,
    output: &mut WriteMultipart,
) -> Result<(), Error> {
    let mut reached = 0;
    for part in parts {
        let mut reader = SegmentReader::open(folder, timeline, part.name).await?;
        while let Some(block) = reader.next().await? {
            if block.header.last_revision <= reached {
                continue;
            }
            reached = block.header.last_revision;
            output.write(&block.bytes);
            // One part is in memory at a time.
            output
                .wait_for_capacity(1)
                .await
                .map_err(|error| file.explain(&error))?;
        }
    }
    Ok(())
}
