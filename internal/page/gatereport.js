function main([results]) {
  document.body.append(h('main', gatePage(results)));
}
