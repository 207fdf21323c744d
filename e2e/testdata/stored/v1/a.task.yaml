kinds: [note, bug]
negativeKind: note
gatedKinds: [bug]
boostPatterns: [crash]
paths: {corpus: corpus.csv}
gold: {defaultProvenance: synthetic}
extractors:
  rules: {provider: {type: rules, rules: [{match: crash, reply: bug}, {reply: note}]}}
