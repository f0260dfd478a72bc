// How a pane asks the extension, which is another bundle, to write an example into a cell.

/** The extension sets this attribute on the page's body. */
export const CAN_KEEP = "data-prompt-kit";
export const KEEP_EVENT = "prompt-kit-keep";

export interface KeepRequest {
  prompt: string;
  line: string;
  /** The extension calls it with words for the author. */
  answer(outcome: string): void;
}
