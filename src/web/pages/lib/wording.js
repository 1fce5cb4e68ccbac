// The cluster words its errors for the command line. Here they get the names of a form's fields.
// A control lists the options that it stands for in `data-options`.

/** A name in quotes, or a command with the rest of its clause, stays as it is. The group is an
 * option. */
const PIECES = /(?<!\w)'.*?'(?!\w)|`[^;]*|(?:with|run): .*|(?<![^\s(])(--?[a-zA-Z][\w-]*)=?/g;

/** @param {HTMLFormElement} form @param {string} option */
export function controlFor(form, option) {
  return [...form.querySelectorAll("[data-options]")]
    .find((control) => control.getAttribute("data-options")?.split(" ").includes(option));
}

/** @param {unknown} control */
function labelOf(control) {
  const label = control instanceof Element && control.closest("label");
  return label ? (label.querySelector("span") ?? label).textContent : null;
}

/** @param {HTMLFormElement} form @param {string} text */
function withLabels(form, text) {
  return text.replace(PIECES, (piece, option) => {
    const label = option && labelOf(controlFor(form, option));
    return label ? `“${label}”${piece.endsWith("=") ? " " : ""}` : piece;
  });
}

/** Options that the user typed as options keep their names.
 * @param {HTMLFormElement} form @param {string} text */
export function inWordsOf(form, text) {
  if (/^stdin:\d+: /.test(text)) return text.replace(/^stdin:/, "Script, line ");
  const [, subject = "", rest = ""] = /^([\w-]+): (.*)/s.exec(text) ?? [];
  const named = labelOf(form.elements.namedItem(subject));
  if (named) return `${named}: ${rest}`;
  if (!subject.startsWith("-")) return withLabels(form, text);
  const control = controlFor(form, subject);
  const filled = control && new FormData(form).get(control.getAttribute("name") ?? "");
  return filled ? `${labelOf(control)}: ${withLabels(form, rest)}` : text;
}

/** @param {HTMLFormElement} form @param {unknown} error */
export function errorInWordsOf(form, error) {
  return inWordsOf(form, error instanceof Error ? error.message : String(error));
}
