# yaml-language-server: $schema=../schema.schema.json
# A bare JSON Schema takes its name from its file.
type: object
required: [headline]
properties:
  headline: {type: string}
  authors: {type: array, items: {type: string}}
  published: {type: string, format: date}
  body: {type: string}
