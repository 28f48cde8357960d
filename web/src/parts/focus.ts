import { type RefObject, useEffect, useRef } from "react";
import { useLocation } from "wouter";

let shownPath: string | undefined;
let hasNavigated = false;

/**
 * Returns the ref for a page's heading, which takes the focus after a navigation. Otherwise a screen reader would
 * say nothing of the new page, and the keyboard would go on from a link that has gone.
 */
export function useHeadingFocus(): RefObject<HTMLHeadingElement | null> {
  const heading = useRef<HTMLHeadingElement>(null);
  const [path] = useLocation();
  useEffect(() => {
    const isNewPage = shownPath !== undefined && shownPath !== path;
    shownPath = path;
    if (isNewPage) {
      hasNavigated = true;
      scrollTo(0, 0);
    }
    // A page that has loaded replaces its placeholder, whose heading had the focus.
    const lostFocus = hasNavigated && document.activeElement === document.body;
    if (isNewPage || lostFocus) heading.current?.focus({ preventScroll: true });
  }, [path]);
  return heading;
}

function focusHeading(): void {
  document.querySelector<HTMLElement>("main h1")?.focus({ preventScroll: true });
}

/**
 * The ref for a row that can leave its list. If it has the focus then, that goes to the next row's link, and never to
 * a button, where another Enter would be a command. After the last row it goes to the page's heading.
 */
export function passFocusOn(row: HTMLElement | null): () => void {
  return () => {
    if (!row?.contains(document.activeElement)) return;
    const link = row.nextElementSibling?.querySelector("a");
    if (link) link.focus({ preventScroll: true });
    else focusHeading();
  };
}

/** For a dialog that has closed. The button that opened it gets the focus back, unless that has gone meanwhile. */
export function recoverFocus(dialog: HTMLDialogElement): void {
  if (document.activeElement === document.body || dialog.contains(document.activeElement)) focusHeading();
}
