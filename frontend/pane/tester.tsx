// The completion tester: type, and see what the server suggests.

import { CodeButtons, Select } from "./controls";
import { Field } from "./field";
import { Result } from "./result";
import type { TesterView } from "./view";

export function Tester({ view, result }: { view: TesterView; result: string }) {
  const names = view.fields.map(({ name }): [string, string] => [name, name]);
  const tested = view.fields.find(({ name }) => name === view.argument)!;
  const others = view.fields.filter((field) => field !== tested);
  // Its suggestions are the result, so it has no menu.
  const typed = { ...tested, completes: false, required: false, hint: "" };
  return (
    <div class="pk-sides">
      <div class="pk-inputs">
        <Select label="Argument" action="argument" value={view.argument} options={names} />
        <Field key={typed.name} field={typed} menu={null} label="Typed so far" />
        {others.length > 0 && <div class="pk-others">The other arguments</div>}
        {others.map((field) => (
          <Field key={field.name} field={field} menu={view.menu} />
        ))}
        {view.test && <CodeButtons code={view.test} copyLabel="Copy as test" />}
      </div>
      <div class="pk-results">
        <Result html={result} />
      </div>
    </div>
  );
}
