// Chooses light or dark. It is no module, so that it runs before the page is first painted.

{
  const KEY = "tagfrag-theme";
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const systemTheme = () => (system.matches ? "dark" : "light");

  /** @param {(storage: Storage) => string | null | void} use */
  const stored = (use) => {
    try {
      return use(localStorage);
    } catch {
      // Where storage is blocked, a choice lasts as long as the page.
      return null;
    }
  };

  const apply = () => (root.dataset.theme = stored((storage) => storage.getItem(KEY)) || systemTheme());
  system.addEventListener("change", apply);
  window.addEventListener("storage", apply);
  apply();

  // Choosing what the system has goes back to following the system.
  document.addEventListener("toggletheme", () => {
    const theme = root.dataset.theme === "dark" ? "light" : "dark";
    root.dataset.theme = theme;
    stored((storage) => (theme === systemTheme() ? storage.removeItem(KEY) : storage.setItem(KEY, theme)));
  });
}
