function pairRow(c) {
  const side = (state, output) => h('span.output', mark(state), ' ', output.slice(0, 300));
  const was = c.baseline ?? (c.change !== 'new' && {pass: c.status === 'passed', output: c.output});
  return row('.case.pair', [
    h('span.name', changeWords[c.change] && h('span.tag.' + (c.change === 'fixed' ? 'good' : 'warn'), changeWords[c.change]), c.name || c.file),
    was ? side(was.pass ? 'passed' : 'failed', was.output) : h('span.muted', 'no grade'), side(c.status, c.error ?? c.output),
  ], () => caseDetail(c));
}

async function comparePage(sides) {
  const query = searching('compare'), filter = {kind: 'differs', search: ''};
  let opening = await query({...sides, ...filter});
  const head = opening.head, list = pager(pairRow, 'No case matches.'), chips = h('.chips');
  function update(change) {
    Object.assign(filter, change);
    for (const chip of chips.children) chip.setAttribute('aria-pressed', chip.dataset.kind === filter.kind);
    list.show(offset => opening ?? query({...sides, ...filter, offset}));
    opening = null;
  }
  fill(chips, [['differs', 'Differences', opening.total], ['worse', 'Worse', head.broke + head.dropped + head.changed], ['fixed', 'Fixed', head.fixed], ['all', 'All']]
    .map(([kind, name, n]) => h('button', {'data-kind': kind, onclick: () => update({kind})}, name, n != null && [' ', h('b', number(n))])));
  update();
  return [
    h('header', h('h1', verdict(head.verdict, {pass: 'No drop beyond noise', fail: 'Worse, beyond noise'}[head.verdict])), h('span', `${number(head.broke)} broke, ${number(head.fixed)} fixed`)),
    h('p', head.summary),
    h('.controls', chips, h('input', {type: 'search', placeholder: 'Search', 'aria-label': 'Search', oninput: e => update({search: e.target.value})})),
    h('.case.pair.heading', h('span', 'Case'), h('span', 'First: ', sides.firstProvider ?? head.first), h('span', 'Second: ', sides.secondProvider ?? head.second)),
    list.nodes,
  ];
}
