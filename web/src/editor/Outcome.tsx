// What the editor shows after a dry run or a refused save.
import type { ReactNode } from "react";
import { isRepeatedClick } from "../parts/Confirm";
import { Card } from "../parts/Page";
import { Changes } from "../workloads/Changes";
import { difference } from "./difference";
import type { Effect } from "./kind";
import type { Edit } from "./save";
import type { Spec } from "./spec";

function takeFocus(element: HTMLElement | null): void {
  element?.focus();
}

/** Brings its children into view. The focus lands on no button, so that a second Enter saves nothing. */
function Focused({ children }: { children: ReactNode }): React.JSX.Element {
  return (
    <div ref={takeFocus} tabIndex={-1} className="focused">
      {children}
    </div>
  );
}

export function Preview(props: {
  edit: Edit;
  effects: Effect[];
  disabled: boolean;
  onSave: () => void;
}): React.JSX.Element {
  const { edit, effects, disabled, onSave } = props;
  const verb = edit.base ? "Save" : "Create";
  return (
    <Focused>
      <Card title="Preview">
        <p className="muted">The server accepts this. Nothing has been stored.</p>
        <Changes changes={difference(edit.base ?? {}, edit.spec)} />
        <ul className="effects" aria-label="Effects">
          {effects.map(({ text, atOnce }) => (
            <li key={text} className={atOnce ? "notice warn" : undefined}>
              {atOnce && <strong>At once: </strong>}
              {text}
            </li>
          ))}
        </ul>
        <div className="buttons">
          <button
            type="button"
            className="primary"
            disabled={disabled}
            onClick={(event) => isRepeatedClick(event) || onSave()}
          >
            {verb}
          </button>
        </div>
      </Card>
    </Focused>
  );
}

export function TheirEdit(props: {
  base?: Spec;
  theirs: Spec;
  onMerge: () => void;
  onDiscard: () => void;
}): React.JSX.Element {
  return (
    <Focused>
      <Card title="Their edit">
        <Changes changes={difference(props.base, props.theirs)} />
        <p className="muted small">
          Where you have both changed one field, or one list whose items have no names, combining keeps yours. The next
          preview shows that.
        </p>
        <div className="buttons">
          <button type="button" onClick={(event) => isRepeatedClick(event) || props.onMerge()}>
            Combine with mine
          </button>
          <button type="button" onClick={(event) => isRepeatedClick(event) || props.onDiscard()}>
            Discard mine
          </button>
        </div>
      </Card>
    </Focused>
  );
}
