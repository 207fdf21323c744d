provider: {type: exec, command: cat, version: 1}
prompt: '{{q}}'
assert: [{equals: '{{q}}'}]
minPassRate: 1
cases: [{vars: {q: one}}, {name: second, vars: {q: two}}]
