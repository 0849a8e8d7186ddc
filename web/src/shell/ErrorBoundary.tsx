import { Component, type ReactNode } from "react";
import { Failure } from "../ui/states";

interface Props {
  /** When it changes, the children are tried again. */
  resetKey: string;
  children: ReactNode;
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
      <Failure
        title="This view broke"
        error={error}
        retry={() => location.reload()}
      />
    );
  }
}
