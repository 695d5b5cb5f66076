"""Prints protocol.tsv, from one or more checkouts of the azurerm provider, the newest first."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

STATUSES = {"OK": 200, "Created": 201, "Accepted": 202, "NoContent": 204}
# The statuses to answer with, the likeliest to suit a client that was not read first.
PREFERRED = [200, 201, 204, 202]
# A child with such a name is a setting of its parent, which the parent's own resource type may write too.
SETTING_NAMES = {"activedirectory", "current", "default", "policy", "virtualnetwork", "web"}
ID_FORMAT = re.compile(r'func \(id (\w+)\) ID\(\) string \{\s*fmtString := "([^"]*)"')


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    statuses: frozenset[int]
    long_running: bool
    has_reply: bool
    reply_fields: tuple[str, ...] = ()


def statuses(code: str) -> frozenset[int]:
    return frozenset(STATUSES[name] for name in re.findall(r"http\.Status(\w+)", code) if name in STATUSES)


def fields(struct: str) -> tuple[str, ...]:
    """The fields of a Go struct that are text, and with `[]` those that are lists."""
    found = re.findall(r'\s\*?(string|\[\]\w+|\[\]\*\w+)\s+`json:"(\w+)', struct)
    return tuple(name if kind == "string" else f"{name}[]" for kind, name in found if name != "nextLink")


def hashicorp_reply(package: Path, code: str) -> tuple[str, ...]:
    model = re.search(r"\n\tModel +\*?(\[\])?(\w+)", code)
    if model and model[1]:
        return ("value[]",)
    file = package / f"model_{model[2].lower()}.go" if model else None
    return fields(file.read_text()) if file and file.exists() else ()


def hashicorp_operations(vendor: Path) -> Iterator[Operation]:
    """go-azure-sdk has one file for each operation, and one for each form of id."""
    common = vendor / "github.com/hashicorp/go-azure-helpers/resourcemanager/commonids"
    common_ids = dict(found for file in common.glob("*.go") for found in ID_FORMAT.findall(file.read_text()))
    for package in sorted(vendor.glob("github.com/hashicorp/go-azure-sdk/resource-manager/*/*/*/")):
        ids = dict(found for file in package.glob("id_*.go") for found in ID_FORMAT.findall(file.read_text()))
        for file in sorted(package.glob("method_*.go")):
            code = file.read_text()
            argument = re.search(r"\(ctx context.Context, id (commonids\.)?(\w+)", code)
            method = re.search(r"HttpMethod:\s+http.Method(\w+)|autorest.As(Get|Put|Patch|Post|Delete)\(", code)
            path = argument and (common_ids if argument[1] else ids).get(argument[2])
            if not (method and path):
                continue
            suffix = re.search(r'fmt.Sprintf\("%s([^"]*)", id.ID', code)
            yield Operation(
                method=(method[1] or method[2]).upper(),
                path=path + (suffix[1] if suffix else ""),
                statuses=statuses(code) or frozenset(PREFERRED),
                long_running="Poller" in code,
                has_reply=bool(re.search(r"\n\tModel ", code)),
                reply_fields=hashicorp_reply(package, code),
            )


def autorest_operations(vendor: Path) -> Iterator[Operation]:
    """The older clients have a preparer, a sender and a responder for each operation."""
    functions = re.compile(r"\) (\w+)Preparer\(ctx(.*?)\) \1Sender\((.*?)\) \1Responder\((.*?)\n}", re.DOTALL)
    structs = re.compile(r"\ntype (\w+) struct \{(.*?)\n}", re.DOTALL)
    for sdk in ["github.com/Azure/azure-sdk-for-go/services", "github.com/*/kermit/sdk"]:
        for package in sorted({file.parent for file in vendor.glob(f"{sdk}/**/*.go")}):
            code = "\n".join(file.read_text() for file in sorted(package.glob("*.go")))
            models = dict(structs.findall(code))
            for _, preparer, sender, responder in functions.findall(code):
                method = re.search(r"autorest.As(Get|Put|Patch|Post|Delete)\(", preparer)
                path = re.search(r'WithPathParameters\("([^"]*)"', preparer)
                result = re.search(r"\(result (\w+)", responder)
                if method and path and "/providers/" in path[1]:
                    yield Operation(
                        method=method[1].upper(),
                        path=re.sub(r"\{\w+\}", "%s", path[1]),
                        statuses=statuses(responder),
                        long_running="Future" in sender,
                        has_reply="ByUnmarshalling" in responder,
                        reply_fields=fields(models.get(result[1], "")) if result else (),
                    )


def split(path: str) -> tuple[str, str, bool] | None:
    """The type that a path is about, its last segment, and whether that is a name and not an action."""
    _, found, rest = path.rpartition("/providers/")
    namespace, *segments = rest.strip("/").split("/")
    if not found or not segments:
        return None
    is_name = len(segments) % 2 == 0
    types = segments[::2] if is_name else segments[:-1:2]
    name = "/".join([namespace, *types])
    return None if "%s" in name else (name, segments[-1], is_name)


def status(operations: list[Operation], preferred: list[int]) -> str:
    """The status that the most clients accept, with a `+` if any of them polls."""
    if not operations:
        return "-"
    best = max(preferred, key=lambda status: sum(status in it.statuses for it in operations))
    return f"{best}+" if any(it.long_running for it in operations) else str(best)


def put_statuses(operations: list[Operation]) -> str:
    """Where every client accepts both, 201 is for a new resource and 200 for a change."""
    tells_apart = operations and all({200, 201} <= it.statuses for it in operations)
    return ("201/" if tells_apart else "") + status(operations, PREFERRED)


def imported_types(checkout: Path) -> Iterator[str]:
    """The types that some resource type of the provider stands for, by the id that its page imports."""
    for page in checkout.glob("website/docs/r/*"):
        for path in re.findall(r"terraform import \S+ \W?(/[^\s|;]*)", page.read_text()):
            parts = split(path.rstrip("\"'"))
            if parts and parts[2] and parts[1].lower() not in SETTING_NAMES:
                yield parts[0].lower()


@dataclass
class Type:
    name: str
    # The operations on one resource, by method.
    methods: dict[str, list[Operation]] = field(default_factory=lambda: defaultdict(list))
    # The operations on a path below it that ends with no name, by that last segment and the method.
    below: dict[tuple[str, str], list[Operation]] = field(default_factory=lambda: defaultdict(list))
    fixed_names: set[str] = field(default_factory=set)
    is_single: bool = False
    is_listed: bool = False


def read_types(checkouts: list[Path]) -> dict[str, Type]:
    types: dict[str, Type] = {}

    def named(name: str) -> Type:
        return types.setdefault(name.lower(), Type(name))

    for vendor in (checkout / "vendor" for checkout in checkouts):
        for operation in [*hashicorp_operations(vendor), *autorest_operations(vendor)]:
            if not (parts := split(operation.path)):
                continue
            name, last, is_name = parts
            if is_name:
                named(name).methods[operation.method].append(operation)
                named(name).fixed_names |= {last.lower()} - {"%s"}
            elif last == "%s":
                continue
            elif operation.method in ("PUT", "PATCH"):
                single = named(f"{name}/{last}")
                single.is_single |= not single.methods
                single.methods[operation.method].append(operation)
            elif operation.method == "GET" and "value[]" in operation.reply_fields:
                # A list that belongs to no resource is a catalogue, such as that of sizes, and is never empty.
                is_own = "/" in name and "/locations" not in name and "resourceGroups" in operation.path
                named(f"{name}/{last}").is_listed |= is_own or last.lower().startswith("deleted")
            else:
                named(name).below[last.lower(), operation.method].append(operation)
    return types


def columns(key: str, types: dict[str, Type], imported: set[str]) -> list[str] | None:
    own = types[key]
    known = own.methods
    silent, replies = {}, {}
    for (action, method), calls in sorted(own.below.items()):
        fetches = re.match("list|get|read", action) or method == "GET"
        has_reply = any(it.has_reply for it in calls)
        if fetches and has_reply and f"{key}/{action}" not in types:
            # What only fetches, such as `listKeys`, can be answered with made-up values.
            replies[action] = "|".join(sorted({name for it in calls for name in it.reply_fields}))
        elif method == "POST" and not has_reply and not re.match("list|get|generate|export|check", action):
            silent[action] = status(calls, PREFERRED)
    is_written = known["PUT"] or known["PATCH"]
    if "/" not in key or not (is_written or own.is_listed or replies and known["GET"]):
        return None
    is_single = own.is_single and not known["GET"]
    polls_delete = known["DELETE"] and all(it.long_running for it in known["DELETE"])
    # What can be written and read but never deleted is a setting of its parent, which is always there.
    is_setting = is_written and known["GET"] and not known["DELETE"]
    is_part = not known["DELETE"] or key.count("/") > 1 and key not in imported
    return [
        own.name,
        put_statuses(known["PUT"]),
        status(known["PATCH"], PREFERRED),
        status(known["DELETE"], [202, 200, 204] if polls_delete else [200, 204, 202]),
        (",".join(sorted(own.fixed_names)) or "current,default") if is_setting else "-",
        ",".join(f"{action}={answer}" for action, answer in silent.items()) or "-",
        ",".join(f"{action}={reply}" for action, reply in replies.items()) or "-",
        "single" if is_single else "part" if is_part else "-",
    ]


def main() -> None:
    checkouts = [Path(argument) for argument in sys.argv[1:]]
    types = read_types(checkouts)
    imported = {name for checkout in checkouts for name in imported_types(checkout)}
    for key in sorted(types):
        if row := columns(key, types, imported):
            print("\t".join(row))


if __name__ == "__main__":
    main()
