
# Clinical notes. `notes: off` leaves them to another kwanza.
notes:
  # A folder from `kwanza train notes`. Without it, the starter reads notes.
  # model: notes-model

  # UMLS folders or OBO files, which give entities their codes.
  # terminology: [doid.obo]

  # The most urgent review that a note matches gives its queue. Other notes are low, in the queue notes.
  # These two are model-written examples, with no clinical validation.
  reviews:
    - name: worrying thoughts
      domain: Thought Content
      sentiment: Negative
      urgency: high
      queue: psychiatry
    - name: cancer, known or suspected
      entity: Cancer
      assertion: [present, possible]
      urgency: normal
      queue: oncology
