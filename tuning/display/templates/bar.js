// Keeps the verdict in view at the foot of optuna-dashboard's pages.
const style = document.createElement("style");
style.textContent = `
  #evaltune { position: fixed; inset: auto 0 0 65px; z-index: 1250; max-height: 35vh; overflow: auto; overflow-wrap: anywhere;
    font: 15px/1.4 system-ui, sans-serif; color: #f2f4f8; background: #1c2330; }
  #evaltune div { padding: .5rem .8rem; border-left: .5rem solid #8892a0; }
  #evaltune a { color: #9fd0fa; margin-right: .4rem; }
  #evaltune .better { border-color: #22a060; }
  #evaltune .inconclusive, #evaltune .doubtful { border-color: #c79a00; }
  #evaltune .worse, #evaltune .failed { border-color: #d8453b; }`;
const bar = Object.assign(document.createElement("aside"), { id: "evaltune" });
document.body.append(style, bar);

let shown = { path: null, at: 0, html: "" };
setInterval(async () => {
  if (shown.path === location.pathname && Date.now() - shown.at < 3000) return;
  shown = { ...shown, path: location.pathname, at: Date.now() };
  const id = location.pathname.match(/studies\/(\d+)/)?.[1] ?? "";
  const answer = await fetch(`/evaltune/bar?id=${id}`);
  const html = answer.ok ? await answer.text() : "";
  if (html !== shown.html) bar.innerHTML = shown.html = html;
  document.body.style.paddingBottom = `${bar.offsetHeight}px`;
}, 300);
