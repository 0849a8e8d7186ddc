/**
 * The account's menu. It is a native popover, which keeps Mantine's menu and
 * its positioning library out of the first screen's script.
 */

import { useMantineColorScheme } from "@mantine/core";
import { BookOpen, CircleUser, LogOut, Monitor, Moon, Sun } from "lucide-react";
import { useId } from "react";
import { useCaller } from "../auth/caller";
import { signOut } from "../auth/renewal";
import { claimsOf, session } from "../auth/session";

const SCHEMES = [
  { scheme: "light", label: "Light", Icon: Sun },
  { scheme: "dark", label: "Dark", Icon: Moon },
  { scheme: "auto", label: "As the system", Icon: Monitor },
] as const;

/** An access token often lacks the name that the ID token has. */
function nameInIdToken(): string | undefined {
  const claims = claimsOf(session.get().tokens?.identity);
  const names = [claims.name, claims.preferred_username, claims.email];
  return names.find(
    (name): name is string => typeof name === "string" && name !== "",
  );
}

export function Account() {
  const { subject, name = nameInIdToken() ?? subject, roles } = useCaller();
  const id = useId();
  // Without keepTransitions, a change of scheme injects a <style> element.
  const { colorScheme, setColorScheme } = useMantineColorScheme({
    keepTransitions: true,
  });

  return (
    <>
      <button
        type="button"
        className="account"
        aria-label={`Account: ${name}`}
        popoverTarget={id}
      >
        <CircleUser size={18} aria-hidden />
        <span>{name}</span>
      </button>
      <div id={id} popover="auto" className="account-menu panel">
        <div className="muted small">
          {name}: {roles.join(", ")}
        </div>
        {SCHEMES.map(({ scheme, label, Icon }) => (
          <button
            key={scheme}
            type="button"
            aria-pressed={scheme === colorScheme}
            onClick={() => setColorScheme(scheme)}
          >
            <Icon size={15} aria-hidden />
            {label}
          </button>
        ))}
        <a href="/docs" target="_blank" rel="noreferrer">
          <BookOpen size={15} aria-hidden />
          API reference
        </a>
        <button type="button" onClick={signOut}>
          <LogOut size={15} aria-hidden />
          Sign out
        </button>
      </div>
    </>
  );
}
