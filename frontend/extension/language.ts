// The language of a kit's cell: Python in the header, and nothing that a parser could stumble on in the body.

import { defineLanguageFacet, Language, languageDataProp } from "@codemirror/language";
import { type Input, NodeType, Parser, type PartialParse, Tree } from "@lezer/common";
import { cellParts } from "./cell-parts";

const data = defineLanguageFacet();
const CELL = NodeType.define({ id: 0, name: "Cell", top: true, props: [[languageDataProp, data]] });

class CellParser extends Parser {
  constructor(private python: Parser) {
    super();
  }

  createParse(input: Input): PartialParse {
    // A header is a few lines, so it is parsed in one step.
    const advance = () => {
      const text = input.read(0, input.length);
      const parts = cellParts(text);
      if (!parts?.rule) return new Tree(CELL, [], [], text.length);
      const from = parts.magic.to + 1;
      return new Tree(CELL, [this.python.parse(text.slice(from, parts.rule.from))], [from], text.length);
    };
    return { advance, parsedPos: 0, stoppedAt: null, stopAt() {} };
  }
}

export function cellLanguage(python: Parser): Language {
  return new Language(data, new CellParser(python), [], "prompt-kit");
}
