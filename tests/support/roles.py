"""Decides whether a function's role in the template allows an AWS call."""

import re
from fnmatch import fnmatchcase

from tests.support.template import ACCOUNT, REGION

_HERE = f"{REGION}:{ACCOUNT}"
_ACTIONS = {
    "HeadObject": "GetObject",
    "ListObjectsV2": "ListBucket",
    "DeleteObjects": "DeleteObject",
    "MultipartUpload": "PutObject",
    "SendMessageBatch": "SendMessage",
    "DeleteMessageBatch": "DeleteMessage",
}


def statements(deployed, function):
    """The function's role, with the policies attached to it."""
    resources = deployed.template["Resources"]
    role = resources[resources[function]["Properties"]["Role"]["Fn::GetAtt"][0]]["Properties"]
    policies = [
        *role["Policies"],
        *(resources[each["Ref"]]["Properties"] for each in role["ManagedPolicyArns"]),
    ]
    return [each for policy in policies for each in deployed.resolve(policy["PolicyDocument"]["Statement"])]


def is_allowed(statements, action, resource):
    def matches(patterns, text):
        return any(
            fnmatchcase(text, pattern) for pattern in ([patterns] if isinstance(patterns, str) else patterns)
        )

    assert all(each["Effect"] == "Allow" and "Condition" not in each for each in statements)
    return any(matches(each["Action"], action) and matches(each["Resource"], resource) for each in statements)


def needs(deployed, call):
    """Each (action, resource) that IAM would be asked about."""
    action, given = f"{call.service}:{_ACTIONS.get(call.operation, call.operation)}", call.parameters
    match call.service:
        case "s3":
            keys = re.findall("<Key>(.*?)</Key>", call.body.decode()) if action == "s3:DeleteObject" else ()
            paths = [f"{given['Bucket']}/{key}".rstrip("/") for key in keys or [given["Key"]]]
            asked = [(action, f"arn:aws:s3:::{path}") for path in paths]
            # Otherwise S3 would have answered 403, and not that the object is missing.
            missing = call.response.status_code == 404
            return asked + [("s3:ListBucket", f"arn:aws:s3:::{given['Bucket']}")] * missing
        case "sqs":
            return [(action, f"arn:aws:sqs:{_HERE}:{given['QueueUrl'].rpartition('/')[2]}")]
        case "dynamodb":
            index = f"/index/{given['IndexName']}" if "IndexName" in given else ""
            tables = given.get("RequestItems") or [given["TableName"]]
            return [(action, f"arn:aws:dynamodb:{_HERE}:table/{table}{index}") for table in tables]
        case "secretsmanager":
            return [(action, f"arn:aws:secretsmanager:{_HERE}:secret:{given['SecretId']}-AbC123")]
        case "glue":
            return _glue([action], given["DatabaseName"], given.get("TableInput", {}).get("Name", "any"))
        case "athena":
            workgroup = given.get("WorkGroup") or deployed.resolve({"Ref": "Workgroup"})
            asked = [(action, f"arn:aws:athena:{_HERE}:workgroup/{workgroup}")]
            return asked + (_on_behalf(deployed, given) if "QueryString" in given else [])
    return [(action, "*")]


def _glue(actions, database, table):
    levels = ("catalog", f"database/{database}", f"table/{database}/{table}")
    return [(action, f"arn:aws:glue:{_HERE}:{level}") for action in actions for level in levels]


def _on_behalf(deployed, given):
    """Athena reads the catalog and the files, and writes its result, with the caller's role."""
    lake, results = (
        deployed.resolve({"Fn::GetAtt": [name, "Arn"]}) for name in ("LakeBucket", "ResultsBucket")
    )
    database = given["QueryExecutionContext"]["Database"]
    asked = [
        ("s3:GetBucketLocation", results),
        *((f"s3:{a}Object", f"{results}/x.csv") for a in ("Put", "Get")),
    ]
    asked += _glue(["glue:GetDatabase", "glue:GetTable"], database, "any")
    if given["QueryString"].startswith("CREATE"):
        return asked + _glue(["glue:CreateTable", "glue:UpdateTable"], database, "any")
    return [*asked, ("s3:ListBucket", lake), ("s3:GetObject", f"{lake}/tables/any")]
