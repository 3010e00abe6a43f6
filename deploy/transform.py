"""Prints template.yaml as the CloudFormation that SAM turns it into. Runs in the SAM CLI's environment."""

import json
import sys
from pathlib import Path

from samcli.yamlhelper import yaml_parse  # type: ignore[import-not-found]
from samtranslator.parser.parser import Parser  # type: ignore[import-not-found]
from samtranslator.translator.translator import Translator  # type: ignore[import-not-found]

template = yaml_parse(Path(sys.argv[1]).read_text())
for resource in template["Resources"].values():
    properties = resource.get("Properties", {})
    # `sam deploy` would upload these folders and put their addresses here.
    for name in {"CodeUri", "ContentUri"} & properties.keys():
        properties[name] = f"s3://artifacts/{properties[name]}"
json.dump(Translator({}, Parser()).translate(template, {}), sys.stdout, indent=1)
