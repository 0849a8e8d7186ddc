import { Button, Group } from "@mantine/core";
import currentZones from "@vvo/tzdb/time-zones-names.json";
import { BACKUP } from "../../fields/backup";
import { type Field, within } from "../../fields/field";
import { Input, Inputs } from "../../forms/Input";
import type { FormOf } from "../../forms/useForm";

const PRESETS = {
  Hourly: "0 * * * *",
  "Every 6 hours": "0 */6 * * *",
  "Daily at 02:00": "0 2 * * *",
  "Sundays at 02:00": "0 2 * * 0",
};

/** Browsers list some zones only by a former name, such as Asia/Calcutta. */
const ZONES = [
  ...new Set(["UTC", ...currentZones, ...Intl.supportedValuesOf("timeZone")]),
];

/** When a schedule runs, and which runs it keeps. `root` points to its spec. */
export function TimingFields({ form, root }: { form: FormOf; root: string }) {
  const at = (field: Field) => within(root, field);
  const schedule = at(BACKUP.schedule);
  const current = form.textOf(schedule);

  return (
    <>
      <Group gap={6}>
        {Object.entries(PRESETS).map(([label, line]) => (
          <Button
            key={label}
            size="xs"
            variant={current === line ? "filled" : "default"}
            aria-pressed={current === line}
            onClick={() => form.set(schedule, line)}
          >
            {label}
          </Button>
        ))}
      </Group>
      <Inputs
        fields={[
          schedule,
          at({ ...BACKUP.timeZone, options: ZONES }),
          at(BACKUP.maxBackups),
          at(BACKUP.maxAge),
        ]}
      />
      <Input field={at(BACKUP.continuous)} />
      {form.textOf(at(BACKUP.continuous)) && (
        <Input field={at(BACKUP.recoveryWindow)} />
      )}
    </>
  );
}
