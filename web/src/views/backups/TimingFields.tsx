import { Autocomplete, Button, Group, TextInput } from "@mantine/core";
import type { FormOf } from "../../forms/useForm";

export const TIMING_POINTERS = {
  schedule: "/spec/schedule",
  timeZone: "/spec/timeZone",
  maxBackups: "/spec/retentionPolicy/maxBackups",
  maxAge: "/spec/retentionPolicy/maxAge",
};

type Timing = Record<keyof typeof TIMING_POINTERS, string>;

const PRESETS = {
  Hourly: "0 * * * *",
  "Every 6 hours": "0 */6 * * *",
  "Daily at 02:00": "0 2 * * *",
  "Sundays at 02:00": "0 2 * * 0",
};

const ZONES = [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])];

interface Props {
  /** Gives the props of one field of the enclosing form. */
  field: (key: keyof Timing) => ReturnType<FormOf<Timing>["text"]>;
}

/** When a schedule runs, and which runs it keeps. */
export function TimingFields({ field }: Props) {
  const schedule = field("schedule");
  return (
    <>
      <Group gap={6}>
        {Object.entries(PRESETS).map(([label, line]) => (
          <Button
            key={label}
            size="xs"
            variant={schedule.value === line ? "filled" : "default"}
            aria-pressed={schedule.value === line}
            onClick={() => schedule.onChange(line)}
          >
            {label}
          </Button>
        ))}
      </Group>
      <div className="fields">
        <TextInput
          label="Cron line"
          required
          description="Minute, hour, day, month, weekday."
          {...schedule}
        />
        <Autocomplete
          label="Time zone"
          placeholder="UTC"
          data={ZONES}
          limit={8}
          {...field("timeZone")}
        />
        <TextInput
          label="Backups to keep"
          type="number"
          description="Empty for no limit."
          {...field("maxBackups")}
        />
        <TextInput
          label="Oldest to keep"
          description="Such as 30d. Empty for no limit."
          {...field("maxAge")}
        />
      </div>
    </>
  );
}
