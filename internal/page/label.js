function auditResult(r) {
  const kappa = r.kappa.value == null ? 'n/a' : `${r.kappa.value.toFixed(3)} (${r.kappa.lower.toFixed(2)} to ${r.kappa.upper.toFixed(2)})`;
  const rows = [['The judge agrees with you', r.agreement], ['Of your passes, it passes', r.sensitivity], ['Of your fails, it fails', r.specificity],
    [`Its pass rate of ${percent(r.judgePassRate)}, corrected`, r.correctedPassRate]].map(([name, rate]) => [name, rateText(rate), interval(rate)]);
  return [table(['', 'With its 95% interval', ''], [...rows, ['Kappa', kappa, '']]), h('h2', count(r.disagreements.length, 'disagreement')),
    r.disagreements.map(d => text(d.case, `${d.output}\n\n${d.reason}`))];
}

async function labelPage(what) {
  const numbered = 9, root = h('.labelling');
  let state, last = '', showGuidelines = false, pending = Promise.resolve();

  // Actions wait their turn, so a fast typist loses no key. One that was typed
  // while a field is being asked for would be on the wrong item, and is dropped.
  function act(make, answering) {
    const next = pending.then(async () => {
      const action = state?.question && !answering ? null : make();
      if (!action) return;
      const reply = await api('label', {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify({session: state?.session, item: state?.card?.id, ...action})});
      if (reply.question) Object.assign(reply, {card: state.card, asked: action});
      else if (action.do) last = action.do === 'undo' ? 'Undone' : `${state.card.id} → ${action.kind ?? action.do}`;
      state = reply;
      draw();
    });
    pending = next.catch(() => {});
    return next.then(); // A failure is shown, and the next action still runs.
  }
  const choose = kind => act(() => state.card && {do: 'label', kind, answers: []});
  const commands = {
    a: () => act(() => state.card?.proposal && {do: 'accept'}), k: () => act(() => state.card && {do: 'skip'}), u: () => act(() => ({do: 'undo'})),
    g: () => { showGuidelines = !showGuidelines; draw(); }, '/': () => root.querySelector('input')?.focus(),
  };
  const button = (key, name, onclick = commands[key]) => h('button', {onclick}, key && [h('kbd', key), ' '], name);

  function question() {
    const input = h('input', {placeholder: state.question.default, onkeydown: event => {
      if (event.key === 'Enter') act(() => state.question && {...state.asked, answers: [...state.asked.answers, input.value]}, true);
      if (event.key === 'Escape') { state.question = null; draw(); }
    }});
    return h('label', `${state.asked.kind}: ${state.question.field}. Enter saves, and Esc goes back.`, input);
  }

  function kinds() {
    const chips = h('.chips');
    let found;
    const find = typed => {
      const rank = kind => kind.toLowerCase() === typed ? 0 : kind.toLowerCase().startsWith(typed) ? 1 : 2;
      found = state.kinds.filter(kind => typed.split(' ').every(word => kind.toLowerCase().includes(word))).sort((a, b) => rank(a) - rank(b));
      fill(chips, found.map((kind, i) => button(typed ? i === 0 && '⏎' : i < numbered && String(i + 1), kind, () => choose(kind))));
    };
    find('');
    return [state.kinds.length > numbered && h('input', {placeholder: `Press / to search all ${state.kinds.length} kinds`, 'aria-label': 'Search kinds',
      oninput: event => find(event.target.value.toLowerCase()),
      onkeydown: event => {
        if (event.key === 'Enter' && event.target.value && found.length > 0) choose(found[0]);
        if (event.key === 'Enter' || event.key === 'Escape') event.target.blur();
      }}), chips];
  }

  function draw() {
    const card = state.card, item = card && h('pre.item', card.text);
    fill(root, h('header', h('h1', state.title), h('span', `${number(state.done)} of ${number(state.total)} labelled`), h('span.muted.end', {role: 'status'}, last)),
      h('progress', {value: state.done, max: state.total}),
      card ? [h('p.muted', card.id, ' ', card.stratum), item, (card.proposal || card.note) && h('p.note', card.proposal ? 'Proposal: ' + card.proposal : card.note),
        state.question ? question() : kinds()] : state.result ? auditResult(state.result) : h('p', 'No item is left. Reload the page to see any that you skipped.'),
      !state.question && h('.chips', card?.proposal && button('a', 'Accept'), card && button('k', 'Skip'), button('u', 'Undo'), state.guidelines && button('g', 'Guidelines')),
      showGuidelines && text('Guidelines', state.guidelines));
    if (card?.text.includes('\n>>> ')) item.scrollTop = item.scrollHeight;
    if (state.question) root.querySelector('input').focus();
  }

  await act(() => what);
  document.onkeydown = event => {
    if (event.target.tagName === 'INPUT' || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    const kind = /^[1-9]$/.test(event.key) && state.kinds[event.key - 1];
    if (!kind && !commands[event.key]) return;
    event.preventDefault();
    if (kind) choose(kind); else commands[event.key]();
  };
  return root;
}
