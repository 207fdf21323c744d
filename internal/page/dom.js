// h builds an element from "tag.class", optional attributes, and children.
// Strings become text nodes: nothing here ever parses markup.
function h(spec, ...children) {
  const [tag, ...classes] = spec.split('.');
  const svg = ['svg', 'line', 'circle', 'polyline', 'polygon', 'text', 'title', 'rect'].includes(tag);
  const node = svg ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag || 'div');
  node.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
      else if (value !== false && value != null) node.setAttribute(name, value === true ? '' : value);
    }
  }
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(child => child || child === 0));
  return node;
}

const number = n => n.toLocaleString('en-US');
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

// Only a perfect rate reads 100.0%, and only none at all 0.0%.
const percent = p => p == null ? 'n/a' : (100 * (p > 0 && p < 1 ? Math.min(Math.max(p, 0.001), 0.999) : p)).toFixed(1) + '%';

function cost(totals) {
  const usd = n => n === 0 ? '$0' : n < 0.0001 ? '<$0.0001' : '$' + n.toFixed(n < 1 ? 4 : 2);
  if (totals.costUSD != null) return usd(totals.costUSD);
  return totals.knownCostUSD > 0 ? 'over ' + usd(totals.knownCostUSD) : 'unknown';
}

const when = time => new Date(time).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'short'});

// Each state has a sign and a word as well as a colour.
const marks = {
  passed: ['✓', 'good'], failed: ['✗', 'bad'], errored: ['!', 'warn'], skipped: ['–', 'muted'],
  pass: ['✓', 'good', 'Passed'], fail: ['✗', 'bad', 'Failed'], open: ['!', 'warn', 'No verdict'],
  interrupted: ['!', 'warn', 'Interrupted'], recorded: ['•', 'muted', 'Recorded'],
};
const mark = state => h(`span.mark.${marks[state][1]}`, {role: 'img', 'aria-label': state, title: state}, marks[state][0]);
const verdict = (state, word) => h(`span.verdict.${marks[state][1]}`, `${marks[state][0]} ${word ?? marks[state][2]}`);

// interval draws a rate from 0 to 100%, with a threshold if it has one.
function interval(rate, threshold) {
  const at = p => (100 * p).toFixed(2) + '%';
  return h('span.interval', {'aria-hidden': 'true'},
    rate.value != null && [h('span.range', {style: `left:${at(rate.lower)};width:${at(rate.upper - rate.lower)}`}), h('span.point', {style: `left:${at(rate.value)}`})],
    threshold != null && h('span.threshold', {style: `left:${at(threshold)}`}));
}

function rateText(rate) {
  if (rate.value == null) return h('span.muted', 'n/a (n=0)');
  const range = rate.lower == null ? '' : `${percent(rate.lower).slice(0, -1)}–${percent(rate.upper)}, `;
  return h('span.rate', h('b', percent(rate.value)), h('span.muted', ` ${range}n=${number(rate.n)}`));
}

// table takes headings, and rows of cells. A heading that starts with # is of numbers.
function table(headings, rows) {
  const kind = i => headings[i].startsWith('#') ? '.num' : '';
  return h('.scroll', h('table',
    h('thead', h('tr', headings.map((text, i) => h('th' + kind(i), text.replace(/^#/, ''))))),
    h('tbody', rows.map(cells => h('tr', cells.map((cell, i) => h('td' + kind(i), cell)))))));
}
