"""Writes the tables in this folder from the installed botocore and moto. See README.md."""

import importlib
import json
import re
import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from botocore.session import get_session
from moto.core.responses import BaseResponse
from moto.core.utils import camelcase_to_underscores
from moto.iam.aws_managed_policies import aws_managed_policies_data

HERE = Path(__file__).parent

# moto's package for a service is botocore's name without its hyphens, but for these.
PACKAGES = {"lambda": "awslambda"}

# The operations that squall adds to moto.
ADDED = runpy.run_path(str(HERE / "../../../../squall-moto/src/driver/added.py"))["OPERATIONS"]

# squall serves all that is served of these, and the last two are only other names for RDS.
NOT_ON_ENGINE = {"iam", "sts", "docdb", "neptune"}

# A longer document of an AWS-managed policy is left out. The longest third would be nine tenths of the table.
LONGEST_DOCUMENT = 2000

# What Java's patterns can say and Rust's cannot, and how to say it instead.
REWRITES = {
    r"\w": "[0-9A-Za-z_]",
    r"\d": "[0-9]",
    r"\p{L}\p{Z}\p{N}": "A-Za-z 0-9",  # The fake first turns other letters, spaces and numbers into these.
    "([a-z0-9]|-(?!-)){1,61}": "-?([a-z0-9]-?)*",
}


def route(operation: dict[str, Any], shapes: dict[str, Any]) -> str | None:
    """An operation's route in squall's syntax, with the query parameters that it requires."""
    path, _, query = operation["http"]["requestUri"].partition("?")
    wanted = query.split("&") if query else []
    request = shapes.get(operation.get("input", {}).get("shape"), {})
    for member in (request["members"][name] for name in request.get("required", [])):
        if member.get("locationName") == "x-amz-copy-source":
            return None  # Only this header tells a copy from an upload, so the fake looks for it.
        if member.get("location") == "querystring" and shapes[member["shape"]]["type"] not in ("list", "map"):
            wanted.append(member["locationName"])
    path = re.sub(r"\{([^}]+)\+\}$", r"{*\1}", path).replace("+}", "}")
    return f"{operation['http']['method']} {path}" + ("?" + "&".join(wanted) if wanted else "")


def implemented(service: str, actions: list[str]) -> list[str]:
    """The operations of a service that moto has a method for. It has none for a service that it lacks."""
    package = f"moto.{PACKAGES.get(service, service.replace('-', ''))}"
    try:
        importlib.import_module(f"{package}.urls")
    except ModuleNotFoundError:
        return []
    if service == "s3":
        return actions  # moto tells S3's operations apart by their queries, and has no method for each.
    modules = [importlib.import_module(f"{package}.{name}") for name in ("urls", "models")]
    classes = [it for module in modules for it in vars(module).values() if isinstance(it, type)]
    owners = [it for it in classes if issubclass(it, BaseResponse) or it.__name__.endswith("Backend")]
    own = {action for action in actions if any(hasattr(it, camelcase_to_underscores(action)) for it in owners)}
    return [action for action in actions if action in own or (service, action) in ADDED]


def rust_pattern(pattern: str) -> str:
    """A pattern of the model in the syntax of Rust's regex crate. Empty if it cannot be put so."""
    for java, rust in REWRITES.items():
        pattern = pattern.replace(java, rust)
    return "" if "(?" in pattern else pattern


def constraints(shapes: dict[str, Any], name: str, path: tuple[str, ...], required: bool) -> Iterator[list[str]]:
    """A row for each constrained parameter at or under `path`, where `*` stands for the items of a list."""
    shape = shapes[name]
    pattern = shape.get("pattern", "")
    limits = [str(shape.get("min", "")), str(shape.get("max", "")), ",".join(shape.get("enum", [])), pattern]
    if path and (required or any(limits)):
        flags = ["required"] * required + ["sensitive"] * shape.get("sensitive", False)
        yield [".".join(path), shape["type"], ",".join(flags), *limits, rust_pattern(pattern)]
    if shape["type"] == "list":
        yield from constraints(shapes, shape["member"]["shape"], (*path, "*"), False)
    for member, about in shape.get("members", {}).items():
        yield from constraints(shapes, about["shape"], (*path, member), member in shape.get("required", []))


def model_rows(service: str, model: dict[str, Any]) -> Iterator[str]:
    """A row for each operation that says whether it has a result, and after it the rows of its parameters."""
    for action, operation in model["operations"].items():
        yield f"aws.{service}.{action}\t{'result' if 'output' in operation else 'no result'}"
        if "input" in operation:
            for row in constraints(model["shapes"], operation["input"]["shape"], (), False):
                yield "\t".join(["", *row]).rstrip("\t")


def managed_policy(name: str, policy: dict[str, Any]) -> str:
    """The row of a policy that AWS manages."""
    document = json.dumps(policy["Document"], separators=(",", ":"))
    kept = [document] if len(document) <= LONGEST_DOCUMENT else []
    return "\t".join([policy["Path"] + name, policy["DefaultVersionId"], *kept])


def main() -> None:
    """Writes the tables."""
    session = get_session()
    services, routes, engine = [], [], []
    inputs: list[str] = []
    for name in session.get_available_services():
        model = session.get_component("data_loader").load_service_model(name, "service-2")
        about = model["metadata"]
        signed_as = about.get("signingName", about["endpointPrefix"])
        row = [name, about["protocol"], signed_as, about["endpointPrefix"], about["apiVersion"]]
        services.append("\t".join([*row, about.get("targetPrefix", "-")]))
        if name not in NOT_ON_ENGINE and (actions := implemented(name, sorted(model["operations"]))):
            engine.append("\t".join([name, *actions]))
        if name in ("iam", "sts"):
            inputs.extend(model_rows(name, model))
        if about["protocol"].startswith("rest"):
            # Where two operations share a route the first wins, so the deprecated ones go last.
            operations = sorted(model["operations"].items(), key=lambda item: item[1].get("deprecated", False))
            found = ((action, route(operation, model["shapes"])) for action, operation in operations)
            routes.append("\t".join([name, *(f"{action} {place}" for action, place in found if place)]))
    policies = [managed_policy(*entry) for entry in sorted(json.loads(aws_managed_policies_data).items())]
    tables = {
        "services.tsv": services,
        "routes.tsv": routes,
        "engine.tsv": engine,
        "constraints.tsv": inputs,
        "managed-policies.tsv": policies,
    }
    for file, lines in tables.items():
        (HERE / file).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
