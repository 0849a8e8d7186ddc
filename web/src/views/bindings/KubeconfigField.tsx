import { Button, FileButton, Group, Textarea } from "@mantine/core";
import { Upload } from "lucide-react";
import { useMemo, useState } from "react";
import { parse } from "yaml";
import { BINDING } from "../../fields/others";
import { Input, useField } from "../../forms/Input";

/** The API takes no larger body. */
const MAX_FILE_SIZE = 1 << 20;

/** The names of a kubeconfig's contexts. Judging it is left to the server. */
function contextsOf(text: string): string[] {
  try {
    const contexts: { name?: unknown }[] = parse(text, {
      logLevel: "error",
    }).contexts;
    const names = contexts
      .map(({ name }) => name)
      .filter((name) => typeof name === "string")
      .filter(Boolean);
    return [...new Set(names)];
  } catch {
    return [];
  }
}

/** Windows PowerShell saves files as UTF-16. */
async function textOf(file: File): Promise<string> {
  const data = new Uint8Array(await file.arrayBuffer());
  const isUtf16 = data[0] === 0xff && data[1] === 0xfe;
  return new TextDecoder(isUtf16 ? "utf-16le" : "utf-8").decode(data);
}

/**
 * Takes a kubeconfig by paste, by drop or from a file, and offers its contexts
 * if there is a choice.
 */
export function KubeconfigField() {
  const kubeconfig = useField(BINDING.kubeconfig);
  const context = useField(BINDING.context);
  const [isDraggedOver, setDraggedOver] = useState(false);
  const [fileError, setFileError] = useState<string>();
  const contexts = useMemo(
    () => contextsOf(kubeconfig.text),
    [kubeconfig.text],
  );

  const setText = (text: string) => {
    setFileError(undefined);
    kubeconfig.set(text);
  };

  const readFile = async (file: File | null | undefined) => {
    if (!file) return;
    if (file.size > MAX_FILE_SIZE) {
      setFileError(
        `${file.name} is over 1 MiB, which is too large for a kubeconfig.`,
      );
      return;
    }
    await textOf(file).then(setText, () =>
      setFileError(`${file.name} cannot be read.`),
    );
  };

  return (
    <>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the button inside does the same for the keyboard */}
      <div
        className="drop-zone"
        data-over={isDraggedOver}
        onDragOver={(event) => {
          event.preventDefault();
          setDraggedOver(true);
        }}
        onDragLeave={() => setDraggedOver(false)}
        onDrop={(event) => {
          setDraggedOver(false);
          if (event.dataTransfer.files.length === 0) return;
          event.preventDefault();
          void readFile(event.dataTransfer.files[0]);
        }}
      >
        <Textarea
          className="typed"
          label={BINDING.kubeconfig.label}
          required
          rows={8}
          placeholder="Paste it here, or drop the file"
          value={kubeconfig.text}
          error={fileError ?? kubeconfig.error}
          onChange={(event) => setText(event.currentTarget.value)}
        />
        <Group justify="space-between" mt="xs" gap="xs">
          <span className="muted small">
            It is stored encrypted, and never shown again.
          </span>
          <FileButton onChange={readFile}>
            {(props) => (
              <Button
                {...props}
                size="xs"
                variant="default"
                leftSection={<Upload size={14} />}
              >
                Choose a file
              </Button>
            )}
          </FileButton>
        </Group>
      </div>
      {(contexts.length > 1 || context.text || context.error) && (
        <Input
          field={BINDING.context}
          options={[{ value: "", label: "Its current context" }, ...contexts]}
        />
      )}
    </>
  );
}
