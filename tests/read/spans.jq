# What `spansink spans` prints, written in jq: a test's oracle and the benchmark's peer.
# jq holds numbers as doubles, so its times are rounded.
def plain:
  if .stringValue then .stringValue
  elif .intValue then .intValue | tonumber
  elif .doubleValue then .doubleValue
  elif .boolValue != null then .boolValue
  elif .arrayValue then [.arrayValue.values[]? | plain]
  elif .kvlistValue then reduce .kvlistValue.values[]? as $pair ({}; .[$pair.key] = ($pair.value | plain))
  else .bytesValue
  end;
def attributes: reduce .attributes[]? as $pair ({}; .[$pair.key] = ($pair.value | plain));

.resourceSpans[]
| (.resource | attributes) as $resource
| .scopeSpans[]
| .scope as $scope
| ($scope | attributes) as $scope_attributes
| .spans[]
| (.startTimeUnixNano | tonumber) as $started
| (.endTimeUnixNano | tonumber) as $ended
| {
    trace_id: .traceId,
    span_id: .spanId,
    parent_span_id: (if .parentSpanId == "" then null else .parentSpanId end),
    name,
    kind: ["unspecified", "internal", "server", "client", "producer", "consumer"][.kind // 0],
    start_time_unix_nano: $started,
    end_time_unix_nano: $ended,
    duration_nano: ($ended - $started),
    status: ["unset", "ok", "error"][.status.code // 0],
    status_message: (.status.message // ""),
    attributes: attributes,
    events: [.events[]? | {name, time_unix_nano: (.timeUnixNano | tonumber), attributes: attributes}],
    links: [.links[]? | {trace_id: .traceId, span_id: .spanId, trace_state: (.traceState // ""), attributes: attributes}],
    trace_state: (.traceState // ""),
    flags: (.flags // 0),
    dropped_attributes_count: (.droppedAttributesCount // 0),
    dropped_events_count: (.droppedEventsCount // 0),
    dropped_links_count: (.droppedLinksCount // 0),
    service_name: $resource["service.name"],
    resource: $resource,
    scope_name: ($scope.name // ""),
    scope_version: ($scope.version // ""),
    scope_attributes: $scope_attributes,
    file: input_filename
  }
