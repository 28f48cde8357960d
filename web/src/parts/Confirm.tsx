import { type ReactNode, useEffect, useId, useRef } from "react";
import { create } from "zustand";

interface Question {
  title: string;
  text: string;
  /** The label of the button that confirms. Without one, the dialog only informs. */
  verb?: string;
  answer: (yes: boolean) => void;
}

/** The question is kept outside its asker, which may unmount meanwhile, as a row does that moves to another group. */
const useQuestion = create<{ question?: Question }>(() => ({}));

/** Opens the dialog, and resolves to whether the person confirmed. */
export function ask(title: string, text: string, verb?: string): Promise<boolean> {
  return new Promise((answer) => useQuestion.setState({ question: { title, text, verb, answer } }));
}

/** The second click of a double click may land on a button that has only just appeared. */
export function isRepeatedClick(event: React.MouseEvent): boolean {
  return event.detail > 1;
}

export function Confirm(): ReactNode {
  const { question } = useQuestion();
  return question && <Dialog key={question.title} {...question} />;
}

/** The safe answer comes first and so has the focus, which makes a stray Enter harmless. */
function Dialog({ title, text, verb, answer }: Question): React.JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => dialog.current?.showModal(), []);

  function onClose(event: React.SyntheticEvent<HTMLDialogElement>): void {
    useQuestion.setState({ question: undefined });
    answer(event.currentTarget.returnValue === "yes");
  }

  function onConfirm(event: React.MouseEvent): void {
    if (!isRepeatedClick(event)) dialog.current?.close("yes");
  }

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{title}</h2>
      <p>{text}</p>
      <div className="buttons">
        <button onClick={() => dialog.current?.close()}>{verb ? "Cancel" : "Close"}</button>
        {verb && (
          <button className="danger" onClick={onConfirm}>
            {verb}
          </button>
        )}
      </div>
    </dialog>
  );
}
