// What the kernel sends to be drawn, and what it is sent. The other side is prompt_kit/interface/views/widgets/.

export interface Option {
  value: string;
  /** HTML, with the matched letters marked. */
  label: string;
}

export interface Menu {
  field: string;
  suggestions: Option[];
  note: string;
}

export interface FieldView {
  name: string;
  value: string;
  description: string;
  hint: string;
  error: string;
  required: boolean;
  multiline: boolean;
  completes: boolean;
}

export interface FormView {
  fields: FieldView[];
  menu: Menu | null;
}

export interface WorkbenchView extends FormView {
  kind: "workbench";
  target: string;
  examples: string[];
  example: number | null;
  /** Empty until the required fields have values. */
  example_line: string;
  can_copy: boolean;
  can_keep: boolean;
  view: string;
  clients: [name: string, title: string][];
  client: string;
  flatten: boolean;
  tools: boolean;
  can_run: boolean;
  models: string[];
  model: string;
  running: boolean;
  /** HTML. */
  replies: string;
  /** Only a tool's form has it. The definition is HTML. */
  tool?: { calling: boolean; definition: string };
}

export interface TesterView extends FormView {
  kind: "tester";
  target: string;
  argument: string;
  test: string;
}

export interface Finder {
  title: string;
  query: string;
  rows: Option[];
  picked: string | null;
  count: string;
  mode: string;
  can_disconnect: boolean;
}

export interface Status {
  /** The widget's id, from its first update on. */
  widget: string;
  /** The number of the last action that the kernel took in. */
  heard: number;
  busy: boolean;
  suggesting: boolean;
  stale: boolean;
}

/** The widget's traits. Only those that change are sent. */
export interface Traits {
  status: Status;
  finder: Finder | null;
  controls: WorkbenchView | TesterView | null;
  /** HTML. */
  head: string;
  /** HTML. */
  result: string;
  /** Where style sheets cannot tell which saved preview is this pane's, its class. */
  hides: string;
}

export type Details = Record<string, unknown>;
export type Action = { action: string } & Details;
