import { Button, Menu } from "@mantine/core";
import { ChevronDown } from "lucide-react";
import type { ReactNode } from "react";

export function MoreMenu({ children }: { children: ReactNode }) {
  return (
    <Menu>
      <Menu.Target>
        <Button variant="default" rightSection={<ChevronDown size={15} />}>
          More
        </Button>
      </Menu.Target>
      <Menu.Dropdown miw={190}>{children}</Menu.Dropdown>
    </Menu>
  );
}

export function DangerItem({
  onClick,
  children,
}: {
  onClick: () => void;
  children: ReactNode;
}) {
  return (
    <>
      <Menu.Divider />
      <Menu.Item c="var(--mantine-color-error)" onClick={onClick}>
        {children}
      </Menu.Item>
    </>
  );
}
