# yaml-language-server: $schema=.pagelake/pagelake.schema.json
# Defaults for every host. This file is optional, and a host's own file overrides it key by key.

fetch:
  render: auto    # auto, always or never; auto uses a browser only for pages that need one
  rate: 2         # requests a second to each host; 0 is unlimited
  concurrency: 1  # requests to each host at one time

# crawl:
#   depth: 2          # links to follow away from each start URL
#   max_pages: 1000

# A host with no map becomes markdown in the `documents` table. To read its embedded data instead:
# pipelines:
#   - steps:
#       - kind: extractor
#         params: {kind: schema_org, params: {type: Product}}

# Recurring jobs, which run on AWS:
# jobs:
#   prices: {schedule: daily, urls: ["https://shop.example/products/lamp"]}
