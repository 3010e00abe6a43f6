import json

import boto3

from pagelake.cli import main
from tests.model.shop import SCHEMA, expected, map_writer, old_page, steps
from tests.support.claude import KEY, error, key_of
from tests.support.stack import deployed_stack


def test_bad_credentials_stop_the_command_and_the_job_then_resumes(tmp_path, claude, site, capsys):
    claude.answers = [error(401, f"no such key as {KEY}")]
    site.pages = {f"/{number}": old_page(number) for number in range(4)}
    environment = {"ANTHROPIC_BASE_URL": claude.origin}
    with deployed_stack(tmp_path, twice=True, environment=environment, AnthropicKeySecret="claude") as stack:
        boto3.client("secretsmanager").create_secret(Name="claude", SecretString=KEY)
        learned = steps(("learned", {"schema_id": "item"}))
        stack.upload({"schemas/item.yaml": json.dumps(SCHEMA), "maps/127.0.0.1.yaml": learned})
        words = ["run", *map(site.url, site.pages), "--rate", "0", "--stack", stack.name]
        assert main(words) == 1
        assert "the credentials were refused" in capsys.readouterr().err
        assert stack.rows("SELECT * FROM pages") == []

        claude.answers, claude.requests = [map_writer], []
        assert main(words) == 0
        assert {row["title"]: row["price"] for row in stack.rows("SELECT * FROM item")} == expected(range(4))
        assert stack.rows("SELECT purpose, calls FROM model_usage") == [{"purpose": "learned", "calls": 1}]
        assert (len(claude.requests), len(site.paths)) == (1, 4)
        assert {key_of(visit) for visit in claude.visits} == {KEY}
        assert KEY not in stack.functions["model"].log
