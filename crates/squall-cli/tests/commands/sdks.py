"""boto3 and the Databricks SDK, set up by nothing but the environment of `squall serve`."""

import json
import os
import urllib.request

import boto3
from databricks.sdk import WorkspaceClient
from databricks.sdk.errors import NotFound


def control(route, body=None):
    data = body and json.dumps(body).encode()
    url = f"{os.environ['SQUALL_URL']}/_squall/{route}"
    with urllib.request.urlopen(url, data) as reply:
        return json.load(reply)


def statuses(operation):
    return [call["status"] for call in control(f"journal?on={operation}")["calls"]]


def fails(error, call):
    try:
        call()
    except error:
        return True
    return False


iam = boto3.client("iam")
control("rules", {"fault": {"on": "aws.iam.CreateUser", "do": "throttle", "times": 1}})
control("rules", {"lag": {"object": "aws.iam.user", "delay": "10m"}})
iam.create_user(UserName="ada")
assert statuses("aws.iam.CreateUser") == [400, 200]
assert fails(iam.exceptions.NoSuchEntityException, lambda: iam.get_user(UserName="ada"))
control("clock", {"advance": "1h"})
assert iam.get_user(UserName="ada")["User"]["UserName"] == "ada"

workspace = WorkspaceClient()
control("rules", {"lag": {"object": "databricks.scim.group", "delay": "10m"}})
group = workspace.groups.create(display_name="pilots")
assert fails(NotFound, lambda: workspace.groups.get(group.id))
control("clock", {"advance": "1h"})
assert workspace.groups.get(group.id).display_name == "pilots"
assert [each.id for each in workspace.groups.list()].count(group.id) == 1
print("both work")
