// Lengths are in UTF-16 units, as `String.length` counts. No cut falls inside what a reader sees as one character.
import { lazy } from "./lazy.ts";

const characters = lazy(() => new Intl.Segmenter());

/** The beginning of a text, and `…` if there was more. */
export function cut(text: string, most: number): string {
  if (text.length <= most) return text;
  const dropped = characters()
    .segment(text.slice(0, most + 1))
    .containing(most - 1);
  return `${text.slice(0, dropped?.index)}…`;
}

/** The end of a text, after `…` if there was more. */
export function endOf(text: string, most: number): string {
  if (text.length <= most) return text;
  const dropped = characters()
    .segment(text)
    .containing(text.length - most);
  return `…${dropped ? text.slice(dropped.index + dropped.segment.length) : ""}`;
}
