"""Repairs, for where moto gives another answer than AWS to a call that many configurations make."""

import functools
import importlib
import json
from collections.abc import Callable
from typing import Any

import repeatable
from added import table
from moto.core.exceptions import ServiceException
from moto.moto_api._internal import mock_random

Function = Callable[..., Any]

# These run the user's code, which moto does in Docker.
RUN_CODE = {"lambda": {"Invoke", "InvokeAsync", "InvokeWithResponseStream"}, "batch": {"SubmitJob"}}

# Each repair, under the module of moto's and the name in it that it stands in for.
REPAIRS: dict[tuple[str, str], Function] = {}


def needs_container(service: str, action: str) -> bool:
    """Whether the operation cannot be served without Docker."""
    return action in RUN_CODE.get(service, ())


def repairs(module: str, name: str) -> Callable[[Function], Function]:
    """Has a function stand in for one of moto's, which it gets as its first argument."""
    return lambda function: REPAIRS.setdefault((module, name), function)


def repair(package: str) -> None:
    """Makes the repairs for one of moto's packages, which has just been imported."""
    for (module, name), function in REPAIRS.items():
        if module.split(".")[0] != package:
            continue
        *classes, attribute = name.split(".")
        owner = functools.reduce(getattr, classes, importlib.import_module(f"moto.{module}"))
        setattr(owner, attribute, stand_in(function, getattr(owner, attribute)))


def stand_in(function: Function, original: Any) -> Any:
    """A function or a property, as `original` is, that calls `function`."""
    if isinstance(original, property):
        return property(stand_in(function, original.fget))
    return lambda *arguments, **options: function(original, *arguments, **options)


@repairs("apigateway.models", "Account.apply_patch_operations")
def let_role_be_unset(original: Function, account: Any, patches: list[dict[str, Any]]) -> Any:
    return original(account, [{"value": None, **patch} for patch in patches])


@repairs("applicationautoscaling.responses", "ApplicationAutoScalingResponse.register_scalable_target")
def keep_target_tags(original: Function, response: Any) -> Any:
    reply = original(response)
    tags = table(response.applicationautoscaling_backend, "tags_by_arn")
    tags.setdefault(json.loads(reply)["ScalableTargetARN"], json.loads(response.body).get("Tags", {}))
    return reply


@repairs("autoscaling.models", "FakeAutoScalingGroup._set_azs_and_vpcs")
def skip_empty_subnets(original: Function, group: Any, zones: Any, subnets: str | None, **options: Any) -> Any:
    """Release 2 of the provider puts commas in front of its list of subnets."""
    return original(group, zones, subnets and subnets.strip(","), **options)


@repairs("codebuild.responses", "_validate_required_params_source")
def need_no_source_location(original: Function, source: dict[str, Any]) -> Any:
    """A project with no source, or with that of a pipeline, has no location."""
    return original({"location": "none", **source} if source["type"] in ("NO_SOURCE", "CODEPIPELINE") else source)


@repairs("ec2.responses.subnets", "Subnets.modify_subnet_attribute")
def keep_ipv6_attributes(original: Function, response: Any) -> Any:
    """moto drops these attributes, and the provider waits for them."""
    subnet = response.ec2_backend.get_subnet(response.params["SubnetId"])
    names = subnet.private_dns_name_options_on_launch
    if given := response.params.get("EnableDns64"):
        subnet.enable_dns64 = given["Value"]
    if given := response.params.get("EnableResourceNameDnsAAAARecordOnLaunch"):
        names["EnableResourceNameDnsAAAARecord"] = given["Value"]
    if given := response.params.get("PrivateDnsHostnameTypeOnLaunch"):
        names["HostnameType"] = given
    return original(response)


@repairs("ec2.models.subnets", "Subnet.get_filter_value")
def filter_subnets(original: Function, subnet: Any, name: str, *more: Any) -> Any:
    if name == "ipv6-cidr-block-association.association-id":
        return list(subnet.ipv6_cidr_block_associations)
    return original(subnet, name, *more)


@repairs("ec2.models.subnets", "Subnet.ipv6_cidr_block_association_set")
def flatten_association_state(original: Function, subnet: Any) -> Any:
    """moto puts the state inside another state."""
    return [{**block, "ipv6CidrBlockState": {"State": "associated"}} for block in original(subnet)]


@repairs("ec2.models.vpn_connections", "VPNConnection.get_filter_value")
def filter_vpn_connections(original: Function, connection: Any, name: str, *more: Any) -> Any:
    if name == "vpn-connection-id":
        return connection.id
    if name == "route.destination-cidr-block":
        return [route["DestinationCidrBlock"] for route in getattr(connection, "routes", [])]
    return original(connection, name, *more)


ATTACHMENTS = "ec2.models.transit_gateway_attachments"


@repairs(ATTACHMENTS, "TransitGatewayAttachmentBackend.delete_transit_gateway_vpc_attachment")
def keep_deleted_attachment(original: Function, backend: Any, **options: Any) -> Any:
    """The provider waits to see an attachment in the state `deleted`."""
    attachment = original(backend, **options)
    vars(backend).setdefault("deleted_attachments", []).append(attachment)
    return attachment


@repairs(ATTACHMENTS, "TransitGatewayAttachmentBackend.describe_transit_gateway_vpc_attachments")
def show_deleted_attachment(original: Function, backend: Any, **options: Any) -> Any:
    wanted = options.get("transit_gateways_attachment_ids") or []
    deleted = vars(backend).get("deleted_attachments", [])
    return original(backend, **options) + [attachment for attachment in deleted if attachment.id in wanted]


@repairs("ecs.models", "Service.__init__")
def leave_out_empty_network(original: Function, service: Any, *arguments: Any, **options: Any) -> None:
    """The provider panics on a network configuration with nothing in it."""
    original(service, *arguments, **options)
    service.network_configuration = service.network_configuration or None


@repairs("elasticache.models", "CacheCluster.__init__")
@repairs("elasticache.models", "ReplicationGroup.__init__")
def choose_cache_version(original: Function, cache: Any, *arguments: Any, **options: Any) -> None:
    """The provider refuses a cache that has no version."""
    original(cache, *arguments, **options)
    cache.engine_version = cache.engine_version or ("1.6.22" if cache.engine == "memcached" else "7.1.0")


@repairs("elasticache.models", "ElastiCacheBackend.describe_cache_clusters")
def show_members_of_groups(original: Function, backend: Any, *arguments: Any, **options: Any) -> Any:
    """The provider reads the first member of a replication group, and moto makes no members."""
    for group in backend.replication_groups.values():
        if (name := options.get("cache_cluster_id")) in group.member_clusters:
            shared = ("engine", "engine_version", "cache_node_type", "replication_group_id")
            member = {field: getattr(group, field) for field in shared}
            return [member | {"cache_cluster_id": name, "cache_cluster_status": "available"}]
    return original(backend, *arguments, **options)


@repairs("elasticache.models", "ElastiCacheBackend.delete_cache_cluster")
def end_cache_deletion(original: Function, backend: Any, cache_cluster_id: str) -> Any:
    """In moto a cache stays in the state `deleting`."""
    original(backend, cache_cluster_id)
    return backend.cache_clusters.pop(cache_cluster_id)


@repairs("elasticache.models", "ElastiCacheBackend.delete_replication_group")
def end_group_deletion(original: Function, backend: Any, replication_group_id: str, **options: Any) -> Any:
    original(backend, replication_group_id, **options)
    return backend.replication_groups.pop(replication_group_id)


@repairs("elb.models", "LoadBalancer.__init__")
def give_health_check(original: Function, balancer: Any, *arguments: Any, **options: Any) -> None:
    """The provider panics on a classic load balancer that has no health check."""
    original(balancer, *arguments, **options)
    health_check = importlib.import_module("moto.elb.models").FakeHealthCheck
    balancer.health_check = health_check(5, 10, 2, 30, f"TCP:{balancer.listeners[0].instance_port}")


@repairs("logs.models", "LogsBackend.put_delivery_source")
def take_any_log_source(original: Function, backend: Any, **options: Any) -> Any:
    """moto refuses the services that it has not heard of, such as EventBridge, so it is shown one that it knows."""
    known = {"resource_arn": "arn:aws:bedrock", "log_type": "APPLICATION_LOGS"}
    earlier = backend.delivery_sources.get(options["name"])
    if earlier and options["resource_arn"] in earlier.resource_arns:
        del backend.delivery_sources[options["name"]]
    source = original(backend, **options | known)
    source.resource_arns = [options["resource_arn"]]
    source.service = options["resource_arn"].split(":")[2]
    source.log_type = options["log_type"]
    return source


@repairs("rds.models", "DBInstance.__init__")
@repairs("rds.models", "DBInstance.set_as_replica")
def give_own_resource_id(original: Function, database: Any, *arguments: Any, **options: Any) -> None:
    """moto gives every database one id, and that is the id by which the provider finds it."""
    original(database, *arguments, **options)
    database.dbi_resource_id = f"db-{mock_random.get_random_string(26).upper()}"


@repairs("rds.models", "DBCluster.default_allocated_storage")
@repairs("rds.models", "DBInstance.default_allocated_storage")
def size_newer_storage(original: Function, engine: str, storage_type: str) -> Any:
    """moto has no default size for `gp3`, `io2` or `aurora-iopt1`."""
    return original(engine, "io1" if storage_type.startswith("io") else "gp2")


@repairs("rds.utils", "get_overlap_between_two_date_ranges")
def let_windows_touch(original: Function, *times: Any) -> Any:
    """moto takes a backup window that starts when the maintenance window ends for one that overlaps it."""
    return original(*times) or -1


@repairs("redshift.models", "Cluster.__init__")
def show_cluster_available(original: Function, cluster: Any, *arguments: Any, **options: Any) -> None:
    """The provider waits for these fields."""
    original(cluster, *arguments, **options)
    cluster.cluster_availability_status = "Available"
    cluster.availability_zone_relocation_status = "disabled"
    cluster.multi_az = "Disabled"


@repairs("route53.models", "Route53Backend.create_hosted_zone")
def refuse_resent_zone(original: Function, backend: Any, *arguments: Any, **options: Any) -> Any:
    """Route 53 makes no second zone for one caller reference."""
    reference = options.get("caller_reference")
    if reference and any(zone.caller_reference == reference for zone in backend.zones.values()):
        message = "A hosted zone has already been created with the specified caller reference."
        raise ServiceException("HostedZoneAlreadyExists", message)
    return original(backend, *arguments, **options)


@repairs("secretsmanager.models", "SecretsManagerBackend.cancel_rotate_secret")
def cancel_managed_rotation(original: Function, backend: Any, secret_id: str) -> Any:
    """A secret that RDS manages is rotated with no Lambda function."""
    secret = backend.secrets.get(secret_id)
    if not getattr(secret, "rotation_requested", False) or secret.rotation_lambda_arn:
        return original(backend, secret_id)
    secret.rotation_enabled = False
    return secret.to_short_dict()


@repairs("sqs.models", "Queue.wait_for_messages")
def skip_long_poll(_original: Function, _queue: Any, timeout: float) -> None:
    """A long poll waits for another thread, and here there is none."""
    repeatable.skip(timeout)


@repairs("sqs.models", "Queue._set_attributes")
def keep_queue_policy(original: Function, queue: Any, attributes: dict[str, Any], *more: Any) -> None:
    """moto forgets the policy whenever another attribute is set."""
    policy = getattr(queue, "_policy_json", None)
    original(queue, attributes, *more)
    if policy and "Policy" not in attributes:
        queue._policy_json = policy


@repairs("sqs.models", "Queue.attributes")
def show_redrive_allow_policy(original: Function, queue: Any) -> Any:
    policy = getattr(queue, "redrive_allow_policy", None)
    return original(queue) | ({"RedriveAllowPolicy": policy} if policy else {})


@repairs("sqs.models", "SQSBackend.get_queue_attributes")
def read_redrive_allow_policy(original: Function, backend: Any, queue_name: str, names: list[str]) -> Any:
    if "RedriveAllowPolicy" not in (names or []):
        return original(backend, queue_name, names)
    return {name: value for name, value in original(backend, queue_name, ["All"]).items() if name in names}


@repairs("ssm.models", "_valid_parameter_data_type")
def allow_integration_parameter(original: Function, data_type: str) -> Any:
    return data_type == "aws:ssm:integration" or original(data_type)
