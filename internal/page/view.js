async function api(path, options) {
  const response = await fetch('api/' + path, options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// searching returns a fetcher that gives up its last request when it is asked again.
function searching(path) {
  let last;
  return params => {
    last?.abort();
    last = new AbortController();
    return api(`${path}?${new URLSearchParams(params)}`, {signal: last.signal}).catch(error => { if (error.name !== 'AbortError') throw error; });
  };
}

const link = (page, params, ...content) => h('a', {href: `#${page}?${new URLSearchParams(params)}`}, content);

async function runView({id}) {
  const path = 'runs/' + encodeURIComponent(id), head = await api(path), cases = searching(path + '/cases');
  const [first, ...others] = new Set(head.evals.map(e => e.provider));
  const compared = head.evals.length > new Set(head.evals.map(e => e.file)).size;
  const page = runPage(head, (filter, offset) => cases({...filter, offset}));
  page.splice(1, 0, h('.chips', compared && others.map(other => link('compare', {first: id, second: id, firstProvider: first, secondProvider: other}, `Compare ${other} with ${first}`)),
    head.evals.some(e => e.judge) && link('label', {audit: id}, 'Audit the judge')));
  return page;
}

function main([hasTask]) {
  const pages = {'': historyPage, run: runView, compare: comparePage, label: labelPage, gate: async ({id}) => gatePage(await api('gates/' + encodeURIComponent(id)))};
  const content = h('main'), problem = h('p.note.bad', {role: 'alert', hidden: true});
  const report = error => { problem.hidden = false; fill(problem, '✗ ', error.message); };
  async function show() {
    const hash = location.hash, [name, params] = hash.slice(1).split('?');
    document.onkeydown = null;
    problem.hidden = true;
    fill(content, h('p.muted', 'Loading…'));
    const page = await (pages[name] ?? historyPage)(Object.fromEntries(new URLSearchParams(params))).catch(report);
    if (hash === location.hash) fill(content, page);
  }
  addEventListener('unhandledrejection', event => report(event.reason));
  addEventListener('hashchange', show);
  document.body.append(h('nav', link('', {}, h('b', 'gauge')), link('', {}, 'Runs'), hasTask && ['dev', 'holdout'].map(split => link('label', {split}, 'Label ' + split))), problem, content);
  show();
}
