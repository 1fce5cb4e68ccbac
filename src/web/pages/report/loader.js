// Starts the report from the files that `rota simulate --html` has put in the page. A page that is
// opened from disk cannot import by path, so each module gets a blob: URL, and its imports theirs.
{
  /** @type {Record<string, string>} */
  const files = JSON.parse(document.getElementById("files")?.textContent ?? "{}");
  /** @type {Map<string, string>} */
  const urls = new Map();

  /** @param {string} path @returns {string} */
  const urlOf = (path) => {
    const known = urls.get(path);
    if (known) return known;
    const source = files[path].replace(
      / from "(\.[^"]+)";$/gm,
      (_, relative) => ` from "${urlOf(new URL(relative, `file:///${path}`).pathname.slice(1))}";`,
    );
    const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    urls.set(path, url);
    return url;
  };

  const style = document.head.appendChild(document.createElement("style"));
  style.textContent = ["theme.css", "diagram/diagram.css", "report/report.css"]
    .map((path) => files[path])
    .join("\n");
  import(urlOf("report/report.js"));
}
