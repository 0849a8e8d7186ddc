/** Shows what others have changed in a resource while a form of it is open. */

import { Button } from "@mantine/core";
import { useState } from "react";
import type { FieldChange, Stored } from "../api/types";
import { describeChange } from "../fields/names";
import { differences, isWithin } from "../lib/documents";
import { nounOf, sameTarget, targetOf, writtenPartOf } from "../lib/resources";
import { Notice } from "../ui/Notice";
import type { Edits } from "./edits";

/** `changes` stay until the person has said that they have seen them. */
export function useReview(subject: Stored | undefined) {
  const [seen, setSeen] = useState(subject);
  // The person has chosen another subject, which is no change of the first.
  if (subject && !(seen && sameTarget(targetOf(seen), targetOf(subject))))
    setSeen(subject);

  const changes =
    seen && subject
      ? differences(writtenPartOf(seen), writtenPartOf(subject))
      : [];
  return { changes, accept: () => setSeen(subject) };
}

interface Props {
  kind: string;
  changes: FieldChange[];
  edits: Edits;
  accept: () => void;
}

export function Review({ kind, changes, edits, accept }: Props) {
  const isEditedToo = ({ pointer }: FieldChange) =>
    [...edits.keys()].some(
      (edited) => edited !== "/spec" && isWithin(pointer, edited),
    );

  return (
    <Notice
      tone="warning"
      title={`The ${nounOf(kind)} was changed while this was open`}
      urgent
    >
      <ul className="changes">
        {changes.map((change) => (
          <li key={change.pointer}>
            {describeChange(kind, change)}
            {isEditedToo(change) && (
              <strong> — what you have entered would replace this</strong>
            )}
          </li>
        ))}
      </ul>
      Fields that you have not edited keep these values.
      <Button
        display="block"
        mt="xs"
        size="xs"
        variant="default"
        onClick={accept}
      >
        I have seen the change
      </Button>
    </Notice>
  );
}
