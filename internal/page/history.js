// chart draws a value over the runs, oldest first. A point is {value, lower, upper}, or null.
function chart(title, points, format, top) {
  const width = 420, height = 110, left = 56, margin = 10;
  const known = points.map((point, i) => ({...point, i})).filter(point => point.value != null);
  top ??= Math.max(...known.map(point => point.value)) || 1;
  const x = point => left + (points.length > 1 ? point.i / (points.length - 1) : 0.5) * (width - left - margin);
  const y = value => height - margin - value / top * (height - 2 * margin);
  const path = (list, key) => list.map(point => `${x(point)},${y(point[key] ?? point.value)}`).join(' ');
  return h('section', h('h3', title), known.length === 0 ? h('p.muted', 'Unknown') : h('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': title},
    h('text', {x: 4, y: 14}, format(top)), h('text', {x: 4, y: height - 6}, '0'),
    h('polygon', {points: `${path(known, 'upper')} ${path(known.toReversed(), 'lower')}`}), h('polyline', {points: path(known, 'value')}),
    known.map(point => h('circle', {cx: x(point), cy: y(point.value), r: 3}, h('title', format(point.value))))));
}

function runTable(runs) {
  const chosen = new Set(), compare = h('button', {disabled: true}, 'Compare two runs');
  compare.onclick = () => {
    const [second, first] = runs.filter(head => chosen.has(head)).map(head => head.run.id);
    location.hash = 'compare?' + new URLSearchParams({first, second});
  };
  const choose = head => h('input', {type: 'checkbox', 'aria-label': 'Choose for comparison', onchange: event => {
    if (event.target.checked) chosen.add(head); else chosen.delete(head);
    compare.disabled = chosen.size !== 2;
  }});
  const some = (head, key) => { const all = [...new Set(head.evals.map(e => e[key]))]; return all.length > 2 ? `${all[0]} and ${all.length - 1} more` : all.join(', '); };
  return [h('.history', table(['', 'Run', 'Verdict', 'Evals', 'Providers', 'Pass rate', '', '#Regressions', '#Latency', '#Cost'], runs.map(head => [
    choose(head), link('run', {id: head.run.id}, when(head.run.started)), verdict(head.verdict), some(head, 'file'), some(head, 'provider'),
    rateText(head.summary.passRate), interval(head.summary.passRate), head.summary.regressions, number(head.summary.meanLatencyMs) + ' ms', cost(head.summary)]))),
  runs.length > 1 && h('p', compare)];
}

async function historyPage() {
  const [runs, gates] = await Promise.all([api('runs'), api('gates')]);
  // Only runs of the same cases as the latest make a trend.
  const suite = head => head.evals.map(e => `${e.file} ${e.total}`).join();
  const trend = runs.filter(head => suite(head) === suite(runs[0])).map(head => head.summary).reverse();
  return [
    runs.length + gates.length === 0 && h('p', 'Nothing has been run here yet. Start with ', h('code', 'gauge run'), '.'),
    runs.length > 0 && [h('h1', 'Runs'), trend.length > 1 && h('.charts',
      chart(`Pass rate and its 95% interval, over ${trend.length} runs of the latest suite`, trend.map(s => s.passRate), percent, 1),
      chart('Cost', trend.map(s => ({value: s.costUSD})), usd => '$' + usd.toFixed(usd < 1 ? 3 : 2)),
      chart('Mean latency', trend.map(s => ({value: s.meanLatencyMs})), ms => number(ms) + ' ms')), runTable(runs)],
    gates.length > 0 && [h('h2', 'The release gate'), table(['Run', 'Verdict', 'Extractor', 'Precision', 'Recall'], gates.map(g => [
      link('gate', {id: g.config.runId}, g.config.runId), gateVerdict(g.verdict), g.config.extractor, rateText(g.corpus.precision), rateText(g.corpus.recall)]))],
  ];
}
