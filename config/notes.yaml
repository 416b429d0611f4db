# kwanza's policy for this model. After each edit, run `kwanza check`.
version: 1

notes:
  # The model folder, from where this file is.
  model: {{yaml .Model}}

  # UMLS folders or OBO files, which give entities their codes.
  # terminology: [doid.obo]

  # The most urgent review that a note matches gives its queue. Other notes are low, in the queue notes.
  reviews:
{{- with .Labels}}
{{- if .Entities}}
    # - name: a finding that is the patient's own
    #   entity: [{{range $i, $label := .Entities}}{{if $i}}, {{end}}{{yaml $label}}{{end}}]
    #   assertion: [present, possible]
    #   urgency: normal
    #   queue: review
{{- end}}
{{- if .Domains}}
    # - name: a sentence on a risk domain
    #   domain: [{{range $i, $label := .Domains}}{{if $i}}, {{end}}{{yaml $label}}{{end}}]
    #   sentiment: {{yaml (index .Sentiments 0)}}
    #   urgency: high
    #   queue: review
{{- end}}
{{- end}}
