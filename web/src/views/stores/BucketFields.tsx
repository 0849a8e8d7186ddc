import { GCS, S3 } from "../../fields/backup";
import { COMMON } from "../../fields/common";
import { Input, Inputs } from "../../forms/Input";

/** What a new store's form and its settings share. */
export function BucketFields({ place }: { place: string }) {
  return (
    <>
      {place === "GCS" ? (
        <Inputs fields={[GCS.bucket, GCS.folder, GCS.endpoint]} />
      ) : (
        <>
          <Inputs fields={[S3.bucket, S3.folder, S3.endpoint, S3.region]} />
          <Input field={S3.checksums} />
        </>
      )}
      <Input
        field={COMMON.allowedNamespaces}
        help="Who may use the store. A final * stands for any ending. Empty for nobody."
      />
    </>
  );
}
