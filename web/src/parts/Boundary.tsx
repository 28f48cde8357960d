import { Component, type ReactNode } from "react";
import { Page } from "./Page";

interface Props {
  /** A failure is forgotten when this changes. */
  location: string;
  children: ReactNode;
}

interface State {
  location?: string;
  error?: Error;
}

/** Keeps a page that fails from blanking the whole dashboard, as one does whose script is gone after an upgrade. */
export class Boundary extends Component<Props, State> {
  state: State = {};

  static getDerivedStateFromError(error: Error): State {
    return { error };
  }

  static getDerivedStateFromProps({ location }: Props, state: State): State | null {
    return location === state.location ? null : { location, error: undefined };
  }

  render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="This page cannot be shown">
        <div role="alert" className="notice bad">
          <p>The server may be down, or may have been upgraded since this tab was opened. Reload once it answers.</p>
          <p className="small">{this.state.error.message}</p>
        </div>
        <div className="buttons">
          <button onClick={() => window.location.reload()}>Reload</button>
        </div>
      </Page>
    );
  }
}
