import { Menu, UnstyledButton, useMantineColorScheme } from "@mantine/core";
import { BookOpen, CircleUser, LogOut, Monitor, Moon, Sun } from "lucide-react";
import { useCaller } from "../auth/caller";
import { signOut } from "../auth/session";

const SCHEMES = [
  { scheme: "light", label: "Light", Icon: Sun },
  { scheme: "dark", label: "Dark", Icon: Moon },
  { scheme: "auto", label: "As the system", Icon: Monitor },
] as const;

export function Account() {
  const { subject, roles } = useCaller();
  // Without keepTransitions, a change of scheme injects a <style> element.
  const { colorScheme, setColorScheme } = useMantineColorScheme({
    keepTransitions: true,
  });

  return (
    <Menu position="top-start" width={230}>
      <Menu.Target>
        <UnstyledButton className="account" aria-label={`Account: ${subject}`}>
          <CircleUser size={18} />
          <span>{subject}</span>
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>
          {subject}: {roles.join(", ")}
        </Menu.Label>
        {SCHEMES.map(({ scheme, label, Icon }) => (
          <Menu.Item
            key={scheme}
            leftSection={<Icon size={15} />}
            rightSection={
              scheme === colorScheme && (
                <span className="muted small">in use</span>
              )
            }
            onClick={() => setColorScheme(scheme)}
          >
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item
          component="a"
          href="/docs"
          target="_blank"
          leftSection={<BookOpen size={15} />}
        >
          API reference
        </Menu.Item>
        <Menu.Item leftSection={<LogOut size={15} />} onClick={() => signOut()}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
