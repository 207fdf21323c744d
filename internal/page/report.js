// The HTML report holds its cases, and filters them itself.
function main([head, ...cases]) {
  const pageSize = 100;
  cases.sort((a, b) => a.urgency - b.urgency);
  const kinds = {
    all: () => true, problems: c => c.status === 'failed' || c.status === 'errored', worse: c => c.worse, fixed: c => c.change === 'fixed',
  };
  const haystack = c => c.haystack ??= [c.file, c.name, c.prompt, c.output, c.error, ...c.assertions.map(a => `${a.label} ${a.message}`)].join('\n').toLowerCase();
  const sliceOf = (c, name) => typeof c.vars?.[name] === 'string' ? c.vars[name] : JSON.stringify(c.vars?.[name]);
  function query(filter, offset) {
    const search = filter.search.toLowerCase(), isKind = kinds[filter.kind] ?? (c => c.status === filter.kind);
    const found = cases.filter(c => isKind(c) && (!filter.file || c.file === filter.file) && (!filter.provider || c.provider === filter.provider)
      && (!filter.sliceVar || sliceOf(c, filter.sliceVar) === filter.sliceValue) && (!search || haystack(c).includes(search)));
    return {total: found.length, items: found.slice(offset, offset + pageSize)};
  }
  const left = head.summary.total - cases.length;
  if (left > 0) head.notes.push(`This page leaves out ${count(left, 'case')}. The JSON and CSV reports have every case that was recorded.`);
  document.body.append(h('main', runPage(head, query)));
}
