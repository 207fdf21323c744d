# Imported from "promptfooconfig.yaml".

provider:
  - type: openai
    model: gpt-4o-mini
    params: {temperature: 0, maxTokens: 1024}
  - type: anthropic
    model: claude-haiku-4-5
    params: {maxTokens: 1024}
judge:
  type: openai
  model: gpt-4o
  params: {temperature: 0, maxTokens: 1024}
repeat: 2

prompt: |-
  You route tickets for {{company}}.
  Ticket: {{text}}

vars: {company: Acme}
assert:
  - javascript: output.length < vars.text.length

cases:
  - name: refund
    vars: {text: I want a refund}
    assert:
      - llm-judge: Is polite
  - name: refund (2)
    vars: {text: no}
    assert:
      - llm-judge: Is polite
  - vars: {text: '00501', company: Initech}
    assert:
      - is-json
      - not-regex: /^(```|~~~)/
      - regex: /a\.b|c/i
