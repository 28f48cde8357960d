import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { create } from "zustand";
import "../styles/dialog.css";
import { recoverFocus } from "./focus";

const maxReasonLength = 500;

interface Question {
  title: string;
  content: ReactNode;
  /** The label of the button that confirms. Without one, the dialog only informs. */
  verb?: string;
  look?: "primary" | "danger";
  reason?: { required?: boolean; initial?: string };
}

interface OpenQuestion extends Question {
  id: number;
  /** Takes the reason, which may be empty, or undefined for "no". */
  answer: (reason?: string) => void;
}

/** The question is kept outside its asker, which may unmount meanwhile, as a row does that moves to another group. */
const useQuestion = create<{ question?: OpenQuestion; canAsk: boolean }>(() => ({ canAsk: false }));
let nextId = 0;

function open(question: Question): Promise<string | undefined> {
  const { question: earlier, canAsk } = useQuestion.getState();
  earlier?.answer();
  if (!canAsk) return Promise.resolve(undefined);
  return new Promise((answer) => useQuestion.setState({ question: { ...question, id: nextId++, answer } }));
}

/** Opens the dialog, and resolves to whether the person confirmed. */
export async function ask(title: string, content: ReactNode, verb?: string): Promise<boolean> {
  return (await open({ title, content, verb })) !== undefined;
}

/** Opens the dialog with a field for a reason. It resolves to that, or to undefined if the person did not confirm. */
export function askWithReason({
  required,
  initial,
  ...question
}: Omit<Question, "reason"> & Question["reason"] & { verb: string }): Promise<string | undefined> {
  return open({ ...question, reason: { required, initial } });
}

/** The second click of a double click may land on a button that has only just appeared. */
export function isRepeatedClick(event: React.MouseEvent): boolean {
  return event.detail > 1;
}

/** Shows the open question. When it unmounts, as at sign-out, the answer is "no": the next person must not give it. */
export function Confirm(): ReactNode {
  const question = useQuestion((state) => state.question);
  useEffect(() => {
    useQuestion.setState({ canAsk: true });
    return () => {
      useQuestion.getState().question?.answer();
      useQuestion.setState({ question: undefined, canAsk: false });
    };
  }, []);
  return question && <Dialog key={question.id} {...question} />;
}

/** The safe answer has the focus, and the reason's field submits nothing, which makes a stray Enter harmless. */
function Dialog({ title, content, verb, look = "danger", reason, answer }: OpenQuestion): React.JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const cancel = useRef<HTMLButtonElement>(null);
  const titleId = useId();
  const [typed, setTyped] = useState(reason?.initial ?? "");
  useEffect(() => {
    dialog.current?.showModal();
    cancel.current?.focus();
    // A long question is read from its start, wherever the focus is.
    dialog.current?.scrollTo(0, 0);
  }, []);

  function onClose(event: React.SyntheticEvent<HTMLDialogElement>): void {
    recoverFocus(event.currentTarget);
    useQuestion.setState({ question: undefined });
    answer(event.currentTarget.returnValue === "yes" ? typed.trim() : undefined);
  }

  function onClick(event: React.MouseEvent<HTMLButtonElement>): void {
    if (!isRepeatedClick(event)) dialog.current?.close(event.currentTarget.value);
  }

  return (
    <dialog ref={dialog} className="question" aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{title}</h2>
      {typeof content === "string" ? <p>{content}</p> : content}
      {reason && (
        <label>
          {reason.required ? "Reason (required)" : "Reason (optional)"}
          <input
            value={typed}
            required={reason.required}
            maxLength={maxReasonLength}
            onChange={(event) => setTyped(event.target.value)}
          />
        </label>
      )}
      <div className="buttons">
        <button ref={cancel} value="no" onClick={onClick}>
          {verb ? "Cancel" : "Close"}
        </button>
        {verb && (
          <button className={look} disabled={reason?.required && !typed.trim()} value="yes" onClick={onClick}>
            {verb}
          </button>
        )}
      </div>
    </dialog>
  );
}
