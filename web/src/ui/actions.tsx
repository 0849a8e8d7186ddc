/** The buttons and menu items that open a resource's dialogs. */

import { Button, type ButtonProps, Menu } from "@mantine/core";
import { ChevronDown } from "lucide-react";
import { useDialog } from "../lib/urlState";

interface DialogButtonProps extends ButtonProps {
  dialog: string;
  on?: string;
  "aria-label"?: string;
}

export function DialogButton({ dialog, on, ...button }: DialogButtonProps) {
  const { open } = useDialog();
  return (
    <Button variant="default" {...button} onClick={() => open(dialog, on)} />
  );
}

interface MoreMenuProps {
  /** The labels of the items, by the dialog that each opens. */
  items: Record<string, string | false>;
  /** The label of the item that opens the dialog `delete`. */
  remove?: string;
}

export function MoreMenu({ items, remove }: MoreMenuProps) {
  const { open } = useDialog();
  const offered = Object.entries(items).filter(([, label]) => label);
  return (
    <Menu>
      <Menu.Target>
        <Button variant="default" rightSection={<ChevronDown size={15} />}>
          More
        </Button>
      </Menu.Target>
      <Menu.Dropdown miw={190}>
        {offered.map(([dialog, label]) => (
          <Menu.Item key={dialog} onClick={() => open(dialog)}>
            {label}
          </Menu.Item>
        ))}
        {remove && (
          <>
            <Menu.Divider />
            <Menu.Item
              c="var(--mantine-color-error)"
              onClick={() => open("delete")}
            >
              {remove}
            </Menu.Item>
          </>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}
