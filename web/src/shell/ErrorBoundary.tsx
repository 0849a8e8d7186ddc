import { Component, type ReactNode } from "react";
import { PageHeader } from "../ui/layout";
import { Failure } from "../ui/states";

interface Props {
  /** When it changes, the children are tried again. */
  resetKey?: string;
  children: ReactNode;
}

/** Vite tells of a script that did not load, before its import throws. */
const missingScripts = new WeakSet<Error>();
addEventListener("vite:preloadError", ({ payload }) =>
  missingScripts.add(payload),
);

function describe(error: unknown) {
  if (error instanceof Error && missingScripts.has(error)) {
    return {
      title: "This view could not be loaded",
      error:
        "the server cannot be reached, or has been upgraded since this tab was opened",
    };
  }
  return {
    title: "This view broke",
    error: "the browser's console has the cause",
  };
}

/** Keeps a view that throws from taking the navigation with it. */
export class ErrorBoundary extends Component<Props, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error });

  override componentDidUpdate(previous: Props) {
    if (this.state.error && previous.resetKey !== this.props.resetKey) {
      this.setState({ error: undefined });
    }
  }

  override render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <>
        <PageHeader title="Something went wrong" />
        <Failure {...describe(error)} retry={() => location.reload()} />
      </>
    );
  }
}
