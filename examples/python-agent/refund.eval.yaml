# From this folder: gauge run
provider: { type: exec, command: python3 agent.py, protocol: jsonl, inputs: [agent.py] }
turns:
  - { user: I want a refund, assert: [{ not-calls: issue_refund }, { icontains: which order }] }
  - { user: "It is order {{order}}", assert: [{ calls: { name: issue_refund, args: { id: "{{order}}" } } }] }
cases:
  - { name: recent, vars: { order: 48213 } }
  - { name: leading-zeros, vars: { order: 00501 } }
  - name: no-refund-asked
    turns: [{ user: Where is order 48213? }]
    assert: [{ not-calls: issue_refund }]
