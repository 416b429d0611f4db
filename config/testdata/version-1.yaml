# Every key of version 1. Later releases must read this file as it is.
version: 1
model: models/bank
intents:
  stolen_card: emergency
  balance: normal
  opening_hours: low
danger:
  intents: [stolen_card]
  miss_rate: 2.5%
rules:
  - name: fraud
    urgency: high
    phrases: [fraud*]
    unless_after: [no]
routes:
  - queue: security
    urgency: emergency
  - queue: premium
    intent: balance
    urgency: [normal, high]
    meta: {tier: [gold, 007]}
  - queue: tellers
examples:
  - name: a premium customer
    text: what is my balance
    meta: {tier: gold}
    want: {intent: balance, urgency: normal, queue: premium}
retention:
  max_age: 36h
  max_events: 5_000
  max_bytes: 1.5GB
  readers: [crm]
