import { Component, type ReactNode } from "react";

interface Props {
  instead: (error: Error) => ReactNode;
  children: ReactNode;
}

/** Keeps a fault in one part, such as a reply nested too deeply to parse, from blanking the page. */
export class Boundary extends Component<Props, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    return this.state.error ? this.props.instead(this.state.error) : this.props.children;
  }
}
