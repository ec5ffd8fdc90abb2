"""The options' types, for type checkers. A test holds them to the core's schema."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict

StrPath = str | PathLike[str]


class AttributeMapping(TypedDict):
    key: str
    alias: str


class Tls(TypedDict, total=False):
    certificate: StrPath
    client_certificate: StrPath
    private_key: StrPath


class SharedOptions(TypedDict, total=False):
    type: Literal["full", "gen_ai", "openinference"]
    mark_projection: Literal["inherit", "event", "tool"]
    mark_exclude_names: Sequence[str]
    attribute_mappings: Sequence[AttributeMapping]
    promote_metadata_prefixes: Sequence[str]
    promote_resource_metadata_prefixes: Sequence[str]
    instrumentation_scope: str
    completed_span_context_ttl_millis: int
    service_name: str | None
    service_namespace: str | None
    service_version: str | None
    resource_attributes: Mapping[str, str]
    max_queue_size: int | None
    max_export_batch_size: int | None
    scheduled_delay_millis: int | None


class FileSettings(TypedDict, total=False):
    filename: StrPath | None
    format: Literal["json_lines", "proto"]
    mode: Literal["append", "overwrite"]


class FileSinkOptions(FileSettings, SharedOptions, total=False):
    pass


class EndpointOptions(SharedOptions, total=False):
    transport: Literal["http_binary", "grpc"]
    headers: Mapping[str, str]
    header_env: Mapping[str, str]
    header_file: Mapping[str, StrPath]
    tls: Tls
    timeout_millis: int
    insecure_http_hosts: Sequence[str]
