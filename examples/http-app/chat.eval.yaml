# Start the app with `python3 app.py 8000`, then: APP_URL=http://127.0.0.1:8000 gauge run
provider:
  type: http
  url: ${APP_URL}/chat
  body: { session: "{{conversationId}}", message: "{{prompt}}" }
  output: reply.text
turns:
  - { user: Who am I?, assert: [{ contains: stranger }] }
  - { user: "I am {{who}}" }
  - { user: Who am I?, assert: [{ contains: "{{who}}" }, { max-latency: 10s }] }
cases:
  - vars: { who: the new customer }
  - vars: { who: 'the "quoted" customer' }
