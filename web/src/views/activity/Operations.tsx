import { Box } from "@mantine/core";
import type { Operation } from "../../api/types";
import { formatSpan } from "../../lib/format";
import { isUnfinished } from "../../lib/resources";
import { type RequestFilter, useOperations } from "../../live/history";
import { useUnsaid } from "../../ui/status";
import { ToneIcon } from "../../ui/tones";
import { Mono, ProgressMeter, TargetLink, Time } from "../../ui/values";
import { Actor } from "./Actor";
import { Changes } from "./Changes";
import { Paged } from "./Paged";
import { describeOperation, outcomeOf, STATE_TONES } from "./wording";

/** An operation has no view of its own, so one that is not listed has only its ID. */
function Successor({ id, listed }: { id: string; listed: Operation[] }) {
  const successor = listed.find((operation) => operation.id === id);
  if (!successor) {
    return (
      <div className="muted">
        Taken over by the operation <Mono>{id}</Mono>.
      </div>
    );
  }
  return (
    <div className="muted">
      Taken over by “{describeOperation(successor)}” by{" "}
      {successor.actorName ?? successor.actor},{" "}
      <Time at={successor.createdAt} />.
    </div>
  );
}

interface RowsProps {
  operations: Operation[];
  /** The rows are about the resource in view, and do not name it. */
  hideTarget?: boolean;
}

function OperationRow({
  operation,
  operations,
  hideTarget,
}: RowsProps & { operation: Operation }) {
  const unsaid = useUnsaid();
  const { state, target, progress, supersededBy, createdAt, finishedAt } =
    operation;
  const took = formatSpan(createdAt, finishedAt);

  return (
    <li className="row" data-tone={STATE_TONES[state]}>
      <ToneIcon tone={STATE_TONES[state]} />
      <div className="row-main">
        <span className="name">
          {describeOperation(operation)}
          {!hideTarget && (
            <>
              {" "}
              <TargetLink target={target} />
            </>
          )}
        </span>{" "}
        <span className="muted">
          by <Actor {...operation} />
        </span>
        <Changes operation={operation} />
        {supersededBy ? (
          <Successor id={supersededBy} listed={operations} />
        ) : (
          <div className="muted">{unsaid(outcomeOf(operation))}</div>
        )}
        {progress && isUnfinished(operation) && (
          <Box maw="28rem" mt={4}>
            <ProgressMeter progress={progress} />
          </Box>
        )}
      </div>
      <div className="row-aside">
        <div>
          <span className="name toned">{state}</span>
          {took && ` in ${took}`}
        </div>
        <Time at={createdAt} />
      </div>
    </li>
  );
}

export const OperationRows = (props: RowsProps) => (
  <ul className="rows">
    {props.operations.map((operation) => (
      <OperationRow key={operation.id} operation={operation} {...props} />
    ))}
  </ul>
);

const EMPTY = {
  title: "No operations",
  about:
    "Each request through the API or the console is recorded here, and kept for 90 days.",
};

export function Operations({
  filter,
  hideTarget,
}: {
  filter: RequestFilter & { state?: Operation["state"] };
  hideTarget?: boolean;
}) {
  return (
    <Paged
      history={useOperations(filter)}
      empty={EMPTY}
      rows={(items) => (
        <OperationRows operations={items} hideTarget={hideTarget} />
      )}
    />
  );
}
