// Runs before anything is painted or any module has arrived: it applies the chosen theme, and asks
// for what the first page needs. lib/api.js takes the answers over.
{
  try {
    const theme = localStorage.getItem("rota-theme");
    if (theme) document.documentElement.dataset.theme = theme;
  } catch {
    // The browser forbids storage, so the theme is the system's.
  }
  const paths = /^#?\/?$/.test(location.hash) ? ["/plan", "/session"] : ["/session"];
  const answers = new Map(paths.map((path) => [path,
    fetch(`/api/v1${path}`, { priority: "high" })]));
  Object.assign(window, { earlyAnswers: answers });
}
