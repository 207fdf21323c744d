function gateVerdict(v) {
  const terms = [v.look ? `holdout, look ${v.look}${v.looks > v.look ? ' of ' + v.looks : ''}` : 'dev preview', v.threshold && 'threshold ' + v.threshold];
  return [verdict(v.pass ? 'pass' : v.open ? 'open' : 'fail'), ' ', h('span.muted', terms.filter(Boolean).join(', '))];
}

function criteria(t) {
  return table(['', 'Criterion', 'Figure, with its 95% interval', '#Needs', '0–100%, and the limit'], t.gate.criteria.map(c => [
    mark(c.pass ? 'passed' : 'failed'), c.title,
    !c.rate ? h('b', number(c.count)) : c.name === 'minWilsonLower' ? h('b', percent(c.rate.lower)) : rateText(c.rate),
    (c.name.startsWith('max') ? '≤ ' : '≥ ') + (c.rate ? +(100 * c.limit).toFixed(2) + '%' : c.limit),
    c.rate && interval(c.rate, c.limit)]));
}

// confusion draws a matrix or, for a large taxonomy, lists the commonest errors.
// pick, if given, is called with a cell that is clicked.
function confusion(kinds, t, pick) {
  const at = (gold, predicted) => Object.hasOwn(t.confusion, gold) && Object.hasOwn(t.confusion[gold], predicted) ? t.confusion[gold][predicted] : 0;
  const columns = [...new Set([...kinds, ...Object.values(t.confusion).flatMap(Object.keys)])];
  const cell = (gold, predicted) => !at(gold, predicted) ? h('span.muted', '·') : h(`${pick ? 'button' : 'span'}.cell.${gold === predicted ? 'right' : 'wrong'}`,
    {title: `${gold}, predicted as ${predicted}`, ...(pick && {onclick: () => pick(gold, predicted)})}, number(at(gold, predicted)));
  if (kinds.length <= 15) {
    return h('.matrix', table(['Gold ↓ Predicted →', ...columns.map(kind => '#' + kind)], kinds.map(gold => [gold, ...columns.map(predicted => cell(gold, predicted))])));
  }
  const wrong = kinds.flatMap(gold => columns.filter(predicted => predicted !== gold && at(gold, predicted)).map(predicted => [gold, predicted]));
  return table(['Gold', 'Confused with', '#Items'], wrong.sort((a, b) => at(...b) - at(...a)).slice(0, 20).map(pair => [...pair, cell(...pair)]));
}

function itemRow(item) {
  const state = item.error ? 'errored' : !item.gold ? 'skipped' : item.gold === item.predicted ? 'passed' : 'failed';
  return row('.case', [mark(state), h('span', item.text ?? ''), h('span.output', 'gold ' + (item.gold || '(no label)')),
    h('span.why', item.error ?? 'predicted ' + item.predicted), h('span.num.muted', item.confidence ?? '')],
  () => h('.detail', h('.column', text(item.itemId, item.text)), h('.column', text('Error', item.error), text('Prediction', JSON.stringify(item.prediction, null, 1)))));
}

function gatePage(r) {
  const t = r.perThreshold.find(each => each.threshold === r.verdict.threshold), c = r.config, dev = c.split === 'dev';
  const list = pager(itemRow, 'There are none.'), title = h('h2');
  const showItems = (heading, keep) => {
    const found = r.items.filter(keep);
    fill(title, heading);
    list.show(offset => ({total: found.length, items: found.slice(offset, offset + 50)}));
  };
  const pick = (gold, predicted) => {
    showItems(`Items of ${gold}, predicted as ${predicted}`, item => item.gold === gold && item.predicted === predicted);
    title.scrollIntoView();
  };
  showItems('Items that are wrong or errored', item => item.error || item.gold && item.gold !== item.predicted);
  const kinds = table(['Kind', '#Right', '#False', '#Missed', 'Corpus precision', 'Corpus recall'], t.perKind.map(k => [
    [k.kind, ' ', c.gatedKinds.includes(k.kind) && h('span.tag.muted', 'gated')], k.tp, k.fp, k.fn, rateText(k.corpus.precision), rateText(k.corpus.recall)]));
  return [
    h('header', h('h1', gateVerdict(r.verdict)), h('span', `${c.extractor}: ${count(c.items, 'item')}, ${c.itemsErrored} errored, ${c.itemsSkipped} skipped`), h('span.muted.end', c.runId)),
    [r.verdict.advice, r.verdict.reason && 'Reopened because: ' + r.verdict.reason, ...r.notes].map(note => note && h('p.note', note)),
    h('h2', c.weighted ? 'The gate, for the corpus' : 'The gate, for the sample as drawn'), criteria(t),
    r.perThreshold.length > 1 && [h('h2', 'By confidence level'), table(['', 'At least', 'Precision', '', 'Recall', ''], r.perThreshold.map(each => [
      mark(each.gate.pass ? 'passed' : 'failed'), each.threshold, rateText(each.corpus.precision), interval(each.corpus.precision), rateText(each.corpus.recall), interval(each.corpus.recall)]))],
    r.calibration.length > 0 && [h('h2', 'Calibration'), table(['Confidence', 'Right, as sampled', 'For the corpus', ''],
      r.calibration.map(level => [level.confidence, rateText(level.interval), rateText(level.corpus), interval(level.corpus)]))],
    h('h2', 'Confusion'), confusion(c.kinds, t, dev && pick),
    c.kinds.length <= 15 ? [h('h2', 'By kind'), kinds] : h('details.fold', h('summary', `By kind (${c.kinds.length})`), kinds),
    t.fields.mismatches.length > 0 && h('details.fold', h('summary', 'Field mismatches'),
      table(['Item', 'Field', 'Gold', 'Predicted'], t.fields.mismatches.map(m => [m.itemId, m.field, m.gold, m.predicted]))),
    h('h2', 'The seal'), table(['When', 'Who', 'What'], r.history.map(e => [e.at, e.by, e.what])),
    dev && [title, list.nodes],
  ];
}
