import { Component, type ReactNode } from "react";
import { Failure } from "../ui/states";

interface Props {
  /** A change of it tries again. */
  place: string;
  children: ReactNode;
}

/** Keeps a view that throws from taking the navigation with it. */
export class Boundary extends Component<Props, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error });

  override componentDidUpdate(previous: Props) {
    if (this.state.error && previous.place !== this.props.place)
      this.setState({ error: undefined });
  }

  override render() {
    const { error } = this.state;
    return error ? (
      <Failure
        title="This view broke"
        error={error}
        retry={() => location.reload()}
      />
    ) : (
      this.props.children
    );
  }
}
