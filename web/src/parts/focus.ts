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
