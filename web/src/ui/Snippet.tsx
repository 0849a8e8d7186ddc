import { Button, Group, Stack } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { Check, Copy, Download } from "lucide-react";

function copyLabel(copied: boolean, error: Error | null): string {
  if (copied) return "Copied";
  if (error) return "Cannot copy";
  return "Copy";
}

export function CopyButton({ what, text }: { what: string; text: string }) {
  const { copy, copied, error } = useClipboard();
  const label = copyLabel(copied, error);
  const Icon = copied ? Check : Copy;

  return (
    <Button
      size="compact-xs"
      h={26}
      variant="default"
      aria-label={`${label} ${what}`}
      leftSection={<Icon size={13} />}
      onClick={() => copy(text)}
    >
      {label}
    </Button>
  );
}

export function DownloadButton({ file, text }: { file: string; text: string }) {
  const download = () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(
      new Blob([text], { type: "application/octet-stream" }),
    );
    link.download = file;
    link.click();
    URL.revokeObjectURL(link.href);
  };

  return (
    <Button
      size="compact-xs"
      h={26}
      variant="default"
      aria-label={`Download ${file}`}
      leftSection={<Download size={13} />}
      onClick={download}
    >
      Download
    </Button>
  );
}

/** Text to copy; with `file`, to download too. */
export function Snippet({
  label,
  text,
  file,
}: {
  label: string;
  text: string;
  file?: string;
}) {
  return (
    <Stack component="figure" aria-label={label} gap={6} m={0}>
      <Group justify="space-between" gap="xs">
        <span className="name">{label}</span>
        <Group gap={6}>
          <CopyButton what={label} text={text} />
          {file && <DownloadButton file={file} text={text} />}
        </Group>
      </Group>
      <pre className="code mono">{text}</pre>
    </Stack>
  );
}
