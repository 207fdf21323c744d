function runHeader(head) {
  const s = head.summary;
  const parts = [`${number(s.passed)} passed`, `${number(s.failed)} failed`, s.errored && `${number(s.errored)} errored`, s.skipped && `${number(s.skipped)} skipped`];
  return [
    h('header', h('h1', verdict(head.verdict)), h('span', parts.filter(Boolean).join(', ')), rateText(s.passRate),
      h('span.muted.end', {title: head.run.id}, when(head.run.started))),
    h('p.muted', [head.changes, head.usage, ...head.graders].filter(Boolean).join(' · ')),
    head.notes.map(note => h('p.note', note)),
  ];
}

function evalTable(head) {
  const evals = head.evals.toSorted((a, b) => (a.verdict === 'pass') - (b.verdict === 'pass'));
  const grid = h('.evals', table(['', 'Eval', 'Provider', 'Pass rate, with its 95% interval', '', '#Latency', '#Cost'], evals.map(e => [
    mark(e.verdict), e.file, e.provider, [rateText(e.passRate), e.gap && h('.muted', head.gaps[head.evals.indexOf(e)])], interval(e.passRate, e.minPassRate), number(e.meanLatencyMs) + ' ms', cost(e)])));
  return evals.length <= 3 ? grid : h('details.fold', h('summary', count(evals.length, 'eval')), grid);
}

// sliceTable lists the rate of each slice. pick is called with one that is clicked.
function sliceTable(head, pick) {
  const rows = head.evals.flatMap(e => (e.slices ?? []).map(s => [
    h('button.link', {onclick: () => pick({file: e.file, provider: e.provider, sliceVar: s.var, sliceValue: s.value})}, `${s.var} = ${s.value}`),
    head.evals.length > 1 ? `${e.file} [${e.provider}]` : '', rateText(s.passRate), interval(s.passRate, e.minPassRate)]));
  return rows.length > 0 && h('details.fold', h('summary', count(rows.length, 'slice'), ', the lowest first'), table(['Slice', '', 'Pass rate', ''], rows));
}

// runPage shows a run. query(filter, offset) gives a page of its cases, the most
// urgent first; it opens on those that need a look, if any do.
function runPage(head, query) {
  const s = head.summary, b = head.baseline;
  const worse = b ? b.broke + b.dropped + b.changed : 0;
  const kinds = [['problems', 'Needs a look', s.failed + s.errored], ['worse', 'Worse than baseline', worse], ['failed', 'Failed', s.failed],
    ['errored', 'Errored', s.errored], ['skipped', 'Skipped', s.skipped], ['fixed', 'Fixed', b?.fixed], ['passed', 'Passed', s.passed], ['all', 'All', s.total],
  ].filter(([, , n]) => n > 0);
  const filter = {kind: ['problems', 'worse', 'all'].find(kind => kinds.some(([k]) => k === kind)), search: '', file: '', provider: '', sliceVar: '', sliceValue: ''};
  const sliced = h('span');
  const distinct = key => [...new Set(head.evals.map(e => e[key]))];
  const show = {files: distinct('file').length > 1, providers: distinct('file').length < head.evals.length};
  const list = pager(c => caseRow(c, show), 'No case matches.');
  const chips = h('.chips', {role: 'group', 'aria-label': 'Show'});

  function update(change) {
    Object.assign(filter, change);
    for (const chip of chips.children) chip.setAttribute('aria-pressed', chip.dataset.kind === filter.kind);
    fill(sliced, filter.sliceVar && h('button', {onclick: () => update({file: '', provider: '', sliceVar: ''})}, `${filter.sliceVar} = ${filter.sliceValue} ✕`));
    for (const select of document.querySelectorAll('select[data-key]')) select.value = filter[select.dataset.key];
    list.show(offset => query({...filter}, offset));
  }
  fill(chips, kinds.map(([kind, name, n]) => h('button', {'data-kind': kind, onclick: () => update({kind})}, name, ' ', h('b', number(n)))));
  const choose = (key, all) => distinct(key).length > 1 && h('select', {'aria-label': all, 'data-key': key, onchange: e => update({[key]: e.target.value})},
    h('option', {value: ''}, all), distinct(key).map(value => h('option', {value}, value)));
  const search = h('input', {type: 'search', placeholder: 'Search names, prompts and outputs', 'aria-label': 'Search', oninput: e => update({search: e.target.value})});
  update();
  return [runHeader(head), evalTable(head), sliceTable(head, update),
    h('.controls', chips, sliced, choose('file', 'All evals'), choose('provider', 'All providers'), search),
    h('.case.heading', {'aria-hidden': 'true'}, h('span'), h('span', 'Case'), h('span', 'Output'), h('span', 'First problem'), h('span.num', 'Latency')),
    list.nodes];
}
