import js from "@eslint/js";

// Users' text must stay text, so nothing may parse a string as markup or as code.
const PARSERS = [
  "innerHTML", "outerHTML", "insertAdjacentHTML", "setHTML", "setHTMLUnsafe", "parseHTMLUnsafe",
  "createContextualFragment", "parseFromString", "srcdoc", "execCommand", "writeln",
];
const message = "It parses markup. Make elements, and give them text.";

export default [
  js.configs.recommended,
  {
    linterOptions: { noInlineConfig: true },
    rules: {
      "no-undef": "off", // tsc finds those, and knows the browser's names.
      "no-restricted-syntax": [
        "error",
        { selector: `Identifier[name=/^(${PARSERS.join("|")})$/]`, message },
        { selector: `Literal[value=/^(${PARSERS.join("|")})$/]`, message },
      ],
      "no-restricted-properties": ["error", { object: "document", property: "write", message }],
      "no-eval": "error",
      "no-new-func": "error",
      "no-script-url": "error",
      "eqeqeq": ["error", "smart"],
      "no-var": "error",
      "prefer-const": "error",
      "max-len": ["error", { code: 100 }],
    },
  },
];
