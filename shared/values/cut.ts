// Lengths are in UTF-16 units, as `String.length` counts. No cut falls inside what a reader sees as one character.
import { lazy } from "./lazy.ts";

const characters = lazy(() => new Intl.Segmenter());

/** As much of a text's beginning as fits. */
export function headOf(text: string, most: number): string {
  if (text.length <= most) return text;
  const dropped = characters()
    .segment(text.slice(0, most + 2))
    .containing(most);
  return text.slice(0, dropped?.index);
}

/** As much of a text's end as fits. */
export function tailOf(text: string, most: number): string {
  if (text.length <= most) return text;
  const dropped = characters()
    .segment(text)
    .containing(text.length - most - 1);
  return dropped ? text.slice(dropped.index + dropped.segment.length) : "";
}

/** The beginning of a text, and `…` if there was more. */
export const cut = (text: string, most: number): string => (text.length <= most ? text : `${headOf(text, most - 1)}…`);

/** The end of a text, after `…` if there was more. */
export const endOf = (text: string, most: number): string =>
  text.length <= most ? text : `…${tailOf(text, most - 1)}`;
