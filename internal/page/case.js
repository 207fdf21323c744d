const section = (title, ...content) => h('section', h('h3', title), content);
const text = (title, value) => value && section(title, h('pre', value));

const diff = segments => h('pre.diff', segments.map(([op, part]) => op === '=' ? part : h(op === '-' ? 'del' : 'ins', part)));

function assertion(a) {
  const state = a.error ? 'errored' : a.pass ? 'passed' : 'failed';
  return h('li', mark(state), h('span', h('code', a.label), (a.error || a.message) && h('span.muted', ' — ', a.error || a.message)));
}

// caseDetail is built only when its row is opened.
function caseDetail(c) {
  const facts = [c.file, c.provider, c.score != null && `score ${c.score.toFixed(2)}`, c.baseline && `baseline ${c.baseline.score.toFixed(2)}`,
    c.runs && `${c.runs.filter(run => run.status === 'passed').length} of ${c.runs.length} runs passed`, c.cached && 'cached'];
  return h('.detail',
    h('.column', text('System', c.system), c.transcript ? text('Transcript', c.transcript.flatMap(m => [
      (m.content || !m.toolCalls) && `${m.role}: ${m.content}`, ...(m.toolCalls ?? []).map(call => `assistant calls ${call.name}(${JSON.stringify(call.args)})`),
    ]).filter(Boolean).join('\n')) : text('Prompt', c.prompt),
      c.vars && text('Vars', Object.entries(c.vars).map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`).join('\n'))),
    h('.column',
      c.worse && h('p.warn', '⚠ ', c.regression ? 'Regression: ' : '', c.worse),
      c.error && !c.assertions.some(a => a.error === c.error) && text(c.status === 'skipped' ? 'Not run' : 'Error', c.error),
      c.status !== 'skipped' && section('Output', h('pre', c.output || h('span.muted', '(empty)'))),
      c.diff && section('Changes from the baseline', diff(c.diff)),
      c.assertions.length > 0 && section('Assertions', h('ul.checks', c.assertions.map(assertion))),
      text('Reasoning', c.reasoning),
      h('p.muted', facts.filter(Boolean).join(' · '))));
}

// row is a line that opens to show what detail builds.
function row(spec, cells, detail) {
  const node = h('details.row', h('summary' + spec, cells));
  node.addEventListener('toggle', () => node.children.length === 1 && node.append(detail()));
  return node;
}

const changeWords = {broke: 'broke', dropped: 'score fell', changed: 'output changed', fixed: 'fixed', flaky: 'flaky'};

function caseRow(c, show) {
  const first = c.assertions.find(a => !a.pass);
  const name = [(show.files || !c.name) && c.file, c.name].filter(Boolean).join(' › ');
  return row('.case', [
    mark(c.status),
    h('span.name', {title: name}, changeWords[c.change] && h('span.tag.' + (c.change === 'fixed' ? 'good' : 'warn'), changeWords[c.change]),
      show.providers && h('span.tag.muted', c.provider), name),
    h('span.output', c.output.slice(0, 300)),
    h('span.why.muted', (first?.label ?? c.error ?? '').slice(0, 300)),
    h('span.num.muted', c.status === 'skipped' ? '' : number(c.latencyMs) + ' ms'),
  ], () => caseDetail(c));
}

// pager shows what load(offset) gives, a page at a time. A slow answer to an
// earlier query is dropped.
function pager(build, empty) {
  const rows = h('.rows'), foot = h('p.foot.muted', {role: 'status'});
  let latest;
  async function next(load, offset) {
    const mine = latest = {};
    const {total, items} = await load(offset) ?? {};
    if (mine !== latest || !items) return;
    if (offset === 0) fill(rows);
    rows.append(...items.map(build));
    const shown = offset + items.length;
    fill(foot, total === 0 ? empty : `Showing ${number(shown)} of ${number(total)}. `,
      shown < total && h('button', {onclick: () => next(load, shown)}, 'Show more'));
  }
  return {nodes: [rows, foot], show: load => next(load, 0)};
}
